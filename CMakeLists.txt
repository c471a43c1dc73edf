cmake_minimum_required(VERSION 3.25)
project(MxBase VERSION 0.1.0 DESCRIPTION "Video analytics from one short YAML file" LANGUAGES CXX)

option(MXBASE_BUILD_TESTS "Build the tests, samples and benchmarks if GoogleTest is found" ${PROJECT_IS_TOP_LEVEL})
option(MXBASE_COMPUTE_ONLY "Build Core, Runtime, SingleOp and Ops alone, with no OpenCV, FFmpeg or OpenVINO" OFF)
option(MXBASE_CUDA "Build the back end for NVIDIA GPUs, which needs the CUDA toolkit" OFF)
option(MXBASE_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(MXBASE_SANITIZE "" CACHE STRING "A value for -fsanitize=")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
include(GNUInstallDirs)

find_program(MXBASE_CCACHE ccache)
if(MXBASE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros "${MXBASE_CCACHE}")
endif()

# Aggregates with defaults are initialized in part on purpose; g++ 12's -Wrestrict is wrong about std::string.
set(host_options -Wall -Wextra -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    $<$<BOOL:${MXBASE_WARNINGS_AS_ERRORS}>:-Werror> -fno-semantic-interposition)
list(APPEND host_options $<$<CONFIG:>:-O2>) # A project that fetches this one may have no build type.
if(MXBASE_SANITIZE)
  list(APPEND host_options -fsanitize=${MXBASE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MXBASE_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_options}>")

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(hwy REQUIRED)
include(cmake/Cuda.cmake)
if(NOT MXBASE_COMPUTE_ONLY)
  include(cmake/Libraries.cmake)
endif()

add_subdirectory(MxBase)
if(NOT MXBASE_COMPUTE_ONLY)
  include(cmake/Install.cmake)
  include(cmake/Python.cmake)
endif()

if(MXBASE_BUILD_TESTS)
  enable_language(C) # For the kernel modules of the tests and samples.
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
  if(NOT MXBASE_COMPUTE_ONLY)
    add_subdirectory(samples)
  endif()
endif()
