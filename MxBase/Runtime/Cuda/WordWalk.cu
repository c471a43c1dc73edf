#include <algorithm>

#include "MxBase/Runtime/Cuda/WordWalk.h"

namespace MxBase {
namespace {

constexpr int kThreads = 256;
constexpr int64_t kMostBlocks = 1 << 20;

template <typename Word>
__global__ void MoveWords(const __grid_constant__ WordWalk walk) {
  const int64_t step = int64_t{gridDim.x} * kThreads;
  for (int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x; i < walk.words; i += step) walk.Move<Word>(i);
}

auto KernelFor(int wordBytes) {
  switch (wordBytes) {
    case 1:
      return MoveWords<uint8_t>;
    case 2:
      return MoveWords<uint16_t>;
    case 4:
      return MoveWords<uint32_t>;
    case 8:
      return MoveWords<uint64_t>;
    default:
      return MoveWords<uint4>;
  }
}

}  // namespace

int LaunchWalk(const WordWalk& walk, CUstream_st* stream) {
  const auto blocks = static_cast<unsigned>(std::min((walk.words + kThreads - 1) / kThreads, kMostBlocks));
  void* argument = const_cast<WordWalk*>(&walk);
  return cudaLaunchKernel(KernelFor(walk.wordBytes), blocks, kThreads, &argument, 0, stream);
}

}  // namespace MxBase
