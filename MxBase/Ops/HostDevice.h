#pragma once

// Headers that include this one are C++17 and stand alone, so that both the CPU's and the GPU's compiler can read them.
#ifdef __CUDACC__
#define MXBASE_HOST_DEVICE __host__ __device__
#else
#define MXBASE_HOST_DEVICE
#endif

// A GPU keeps an array in registers only if every loop over it is unrolled.
#ifdef __CUDA_ARCH__
#define MXBASE_UNROLL _Pragma("unroll")
#else
#define MXBASE_UNROLL
#endif

// A GPU cannot call those of <algorithm>.
namespace MxBase {

template <typename T>
MXBASE_HOST_DEVICE constexpr T Lesser(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
MXBASE_HOST_DEVICE constexpr T Greater(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
MXBASE_HOST_DEVICE constexpr T Clamped(T value, T lowest, T highest) {
  return Lesser(Greater(value, lowest), highest);
}

}  // namespace MxBase
