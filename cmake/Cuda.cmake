# Gives C++ files outside the Cuda folders the macro MXBASE_WITH_CUDA and CUDA's headers, if the build has CUDA.
function(mxbase_uses_cuda)
  if(MXBASE_CUDA)
    list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE headers)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -DMXBASE_WITH_CUDA ${headers})
  endif()
endfunction()

if(NOT MXBASE_CUDA)
  return()
endif()

# Code for sm_80 also runs on sm_86 and sm_89. The driver compiles the PTX for GPUs newer than sm_90.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static) # It loads the driver at its first call, so a program starts without one.
if(MXBASE_CCACHE AND NOT CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER "${MXBASE_CCACHE}")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.8 REQUIRED)

set(cuda_options -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers -lineinfo)
if(MXBASE_WARNINGS_AS_ERRORS)
  list(APPEND cuda_options -Werror=all-warnings -Xcompiler=-Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
