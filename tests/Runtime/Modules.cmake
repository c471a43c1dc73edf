# The kernel modules that KernelModuleTest.cpp loads: one source, built well and in several wrong ways. They lie beside
# the test program, so that the two can be copied to another machine.
foreach(kind good second resident tableless future duplicate unresolved)
  string(TOUPPER ${kind} macro)
  add_library(test_module_${kind} MODULE Runtime/TestModule.c)
  target_include_directories(test_module_${kind} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(test_module_${kind} PRIVATE ${macro})
  set_target_properties(test_module_${kind} PROPERTIES
    PREFIX "" OUTPUT_NAME ${kind} LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test-modules"
    C_STANDARD 99 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden)
  add_dependencies(mxbase_compute_tests test_module_${kind})
endforeach()
target_link_options(test_module_resident PRIVATE -Wl,-z,nodelete)
