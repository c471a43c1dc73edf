find_package(GTest CONFIG QUIET)
if(NOT TARGET GTest::gmock_main)
  message(STATUS "Skipping the tests: GoogleTest and GoogleMock were not found")
  return()
endif()
include(GoogleTest)

function(mxbase_test_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(mxbase_add_tests name)
  add_executable(${name} ${ARGN})
  # Optimizing the tests themselves takes longer than running them.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE GTest::gmock_main)
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <algorithm> <filesystem> <random> <thread>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
endfunction()

mxbase_test_sources(case_sources Ops/Cases)
add_library(MxBaseOpCases STATIC ${case_sources})
target_link_libraries(MxBaseOpCases PUBLIC MxBaseCompute)
# Only the making of inputs is worth optimizing; the rest are tables.
list(REMOVE_ITEM case_sources Ops/Cases/Cases.cpp)
set_source_files_properties(${case_sources} PROPERTIES COMPILE_OPTIONS -O0)
if(NOT MXBASE_COMPUTE_ONLY)
  target_compile_definitions(MxBaseOpCases PUBLIC MXBASE_WITH_OPENCV)
  target_link_libraries(MxBaseOpCases PUBLIC MxBaseOpenCV)
endif()

# These test the compute layers, but need yaml-cpp or OpenCV.
set(need_libraries Core/YamlTest.cpp Ops/OpenCvOracleTest.cpp)

mxbase_test_sources(compute_sources Core Runtime SingleOp Ops)
list(REMOVE_ITEM compute_sources ${need_libraries})
mxbase_add_tests(mxbase_compute_tests ${compute_sources})
target_link_libraries(mxbase_compute_tests PRIVATE MxBaseOpCases hwy::hwy)
include(Runtime/Modules.cmake)
if(MXBASE_COMPUTE_ONLY)
  return()
endif()

mxbase_test_sources(sources Media Model PostProcess Analytics Pipeline Stages Support)
mxbase_add_tests(mxbase_tests ${need_libraries} ${sources})
target_link_libraries(mxbase_tests PRIVATE MxBase MxBaseOpenCV PkgConfig::FFMPEG nlohmann_json::nlohmann_json fmt::fmt)
target_compile_definitions(mxbase_tests PRIVATE MXBASE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
