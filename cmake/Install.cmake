# What `cmake --install` installs. The components are `runtime`, `tools` and `development`.
include(CMakePackageConfigHelpers)

set(data_folder "${CMAKE_INSTALL_DATADIR}/mxbase")
set(doc_folder "${CMAKE_INSTALL_DATADIR}/doc/mxbase")
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/MxBase")
set(private_folder "${CMAKE_INSTALL_LIBDIR}/mxbase")

# The build folder is laid out as an installation is, so the library finds its cards in the same way in both.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/mxbase")
foreach(part models pipelines)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${part}" "${PROJECT_BINARY_DIR}/share/mxbase/${part}" SYMBOLIC)
endforeach()

file(RELATIVE_PATH library_from_program "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(mxpipe PROPERTIES INSTALL_RPATH "$ORIGIN/${library_from_program}")
set_target_properties(MxBase PROPERTIES INSTALL_RPATH "$ORIGIN/mxbase")

install(TARGETS MxBase EXPORT MxBase LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS opencv_codecs DESTINATION "${private_folder}" COMPONENT runtime)
install(DIRECTORY models pipelines DESTINATION "${data_folder}" COMPONENT runtime
        FILES_MATCHING PATTERN "*.yaml" PATTERN "*.txt")
install(FILES LICENSE DESTINATION "${doc_folder}" RENAME copyright COMPONENT runtime)
install(TARGETS mxpipe COMPONENT tools)
install(DIRECTORY config DESTINATION "${data_folder}" COMPONENT tools)
install(FILES README.md CHANGELOG.md DESTINATION "${doc_folder}" COMPONENT development)
install(DIRECTORY docs samples DESTINATION "${doc_folder}" COMPONENT development)

# No distribution has OpenVINO, so the parts of Intel's wheel that we use go along. Any other copy stays where it is.
cmake_path(SET openvino NORMALIZE "${OpenVINO_DIR}/..")
file(GLOB openvino_licenses "${openvino}/../openvino-*.dist-info/licenses")
if(openvino_licenses)
  set(parts openvino openvino_*_cpu_plugin openvino_ir_frontend openvino_onnx_frontend
            tbb tbbbind* tbbmalloc hwloc)
  list(TRANSFORM parts REPLACE ".+" "${openvino}/libs/lib\\0.so*")
  file(GLOB libraries ${parts})
  install(FILES ${libraries} DESTINATION "${private_folder}" COMPONENT runtime)
  install(DIRECTORY "${openvino_licenses}/" DESTINATION "${doc_folder}/openvino" COMPONENT runtime)
else()
  set_target_properties(MxBase PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# The public headers are these, and those that they include.
set(pending MxBase/MxBase.h MxBase/Runtime/KernelAbi.h MxBase/Runtime/GpuKernelAbi.h)
set(headers "")
while(pending)
  list(POP_FRONT pending header)
  list(APPEND headers "${header}")
  cmake_path(GET header PARENT_PATH folder)
  install(FILES "${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/${folder}" COMPONENT development)
  file(STRINGS "${header}" included REGEX "^#include \"MxBase/")
  list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
  list(APPEND pending ${included})
  list(REMOVE_DUPLICATES pending)
  list(REMOVE_ITEM pending ${headers})
endwhile()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})

file(STRINGS MxBase/Core/Version.h version_line REGEX "MXBASE_VERSION \"${PROJECT_VERSION}\"")
if(NOT version_line)
  message(FATAL_ERROR "MxBase/Core/Version.h must say ${PROJECT_VERSION}, as CMakeLists.txt does")
endif()

# The library keeps its dependencies to itself, so the exported target is all that find_package needs.
install(EXPORT MxBase NAMESPACE MxBase:: FILE MxBaseTargets.cmake DESTINATION "${package_folder}"
        COMPONENT development)
export(EXPORT MxBase NAMESPACE MxBase:: FILE "${PROJECT_BINARY_DIR}/MxBaseTargets.cmake")
file(CONFIGURE OUTPUT MxBaseConfig.cmake CONTENT "include(\"\${CMAKE_CURRENT_LIST_DIR}/MxBaseTargets.cmake\")\n" @ONLY)
write_basic_package_version_file(MxBaseConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/MxBaseConfig.cmake" "${PROJECT_BINARY_DIR}/MxBaseConfigVersion.cmake"
        DESTINATION "${package_folder}" COMPONENT development)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
