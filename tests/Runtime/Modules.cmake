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

if(NOT MXBASE_CUDA)
  return()
endif()

# The one source is compiled once, to PTX, and the other forms are made from that.
set(stem "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test-modules/gpu")
set(source "${CMAKE_CURRENT_LIST_DIR}/Cuda/TestModule.cu")
set(nvcc "${CMAKE_CUDA_COMPILER}" -ccbin "${CMAKE_CXX_COMPILER}" -Werror=all-warnings)
add_custom_command(OUTPUT "${stem}.ptx" "${stem}.fatbin" "${stem}-75.cubin" "${stem}-80.cubin" "${stem}-90.cubin"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test-modules"
  COMMAND ${nvcc} -ptx -arch=compute_75 -I "${PROJECT_SOURCE_DIR}" "${source}" -o "${stem}.ptx"
  COMMAND ${nvcc} -fatbin -arch=compute_75 -code=sm_75,sm_80,sm_90,compute_75 "${stem}.ptx" -o "${stem}.fatbin"
  COMMAND ${nvcc} -cubin -arch=sm_75 "${stem}.ptx" -o "${stem}-75.cubin"
  COMMAND ${nvcc} -cubin -arch=sm_80 "${stem}.ptx" -o "${stem}-80.cubin"
  COMMAND ${nvcc} -cubin -arch=sm_90 "${stem}.ptx" -o "${stem}-90.cubin"
  DEPENDS "${source}" "${PROJECT_SOURCE_DIR}/MxBase/Runtime/GpuKernelAbi.h"
          "${PROJECT_SOURCE_DIR}/MxBase/Runtime/KernelAbi.h"
  COMMENT "Building the test module for GPUs" VERBATIM)
add_custom_target(test_module_gpu DEPENDS "${stem}.ptx")
add_dependencies(mxbase_compute_tests test_module_gpu)
