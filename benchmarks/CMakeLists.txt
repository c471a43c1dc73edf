if(MXBASE_CUDA)
  add_executable(gpu_launch_benchmark Micro/GpuLaunchBenchmark.cpp)
  target_link_libraries(gpu_launch_benchmark PRIVATE MxBaseCompute)
  add_executable(gpu_preprocess_benchmark Micro/GpuPreprocessBenchmark.cpp)
  target_link_libraries(gpu_preprocess_benchmark PRIVATE MxBaseCompute)
endif()

if(MXBASE_COMPUTE_ONLY)
  return()
endif()

add_executable(soak_benchmark Micro/SoakBenchmark.cpp)
target_link_libraries(soak_benchmark PRIVATE MxBase nlohmann_json::nlohmann_json)

add_executable(network_benchmark Micro/NetworkBenchmark.cpp)
target_link_libraries(network_benchmark PRIVATE MxBase MxBaseOpenCV fmt::fmt nlohmann_json::nlohmann_json)

if(TARGET MxBaseOpCases)
  add_executable(operator_benchmark Micro/OperatorBenchmark.cpp)
  target_link_libraries(operator_benchmark PRIVATE MxBaseOpCases)
endif()

find_package(benchmark QUIET)
find_library(MXBASE_OPENCV_dnn opencv_dnn)
if(NOT benchmark_FOUND OR NOT MXBASE_OPENCV_dnn)
  message(STATUS "Skipping two benchmarks: they need Google Benchmark and OpenCV's dnn module")
  return()
endif()

add_executable(preprocess_benchmark Micro/PreprocessBenchmark.cpp)
target_link_libraries(preprocess_benchmark
  PRIVATE MxBaseCompute "${MXBASE_OPENCV_dnn}" MxBaseOpenCV benchmark::benchmark)

add_executable(runtime_benchmark Micro/RuntimeBenchmark.cpp)
target_link_libraries(runtime_benchmark PRIVATE MxBaseCompute MxBaseOpenCV benchmark::benchmark)
