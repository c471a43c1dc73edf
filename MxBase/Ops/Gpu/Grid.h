#pragma once

#include <cstdint>

#include "MxBase/Ops/HostDevice.h"

// A job is a kernel with its arguments, as plain data. It has `Grid LaunchGrid() const`, and `void operator()(const
// Thread&) const`, which is the whole of the kernel. Threads share no memory and never wait for each other, so running
// them one after another on the host gives what the GPU does.
namespace MxBase::Gpu {

constexpr int kBlockThreads = 256;
/// CUDA's limit on the second and third axis of a grid.
constexpr int kMostBlocksDown = 65535;

struct Dim {
  int x = 1;
  int y = 1;
  int z = 1;
};

struct Grid {
  Dim blocks;
  Dim threads;
};

/// CUDA's blockIdx and threadIdx.
struct Thread {
  Dim block;
  Dim thread;
};

constexpr int DivideUp(int64_t a, int64_t b) {
  return static_cast<int>((a + b - 1) / b);
}

/// For pictures: a thread does a few rows of one column, and the third axis counts pictures or components.
struct Columns {
  static constexpr int kAcross = 64;
  static constexpr int kDown = kBlockThreads / kAcross;
  static constexpr int kRowsEach = 4;

  static Grid Over(int width, int height, int depth) {
    return {{DivideUp(width, kAcross), DivideUp(height, kDown * kRowsEach), depth}, {kAcross, kDown}};
  }

  /// The thread's rows are those from `top` to before `bottom`, and none if it lies outside the picture.
  MXBASE_HOST_DEVICE Columns(const Thread& at, int width, int height)
      : x(at.block.x * kAcross + at.thread.x),
        top((at.block.y * kDown + at.thread.y) * kRowsEach),
        bottom(x < width ? Lesser(top + kRowsEach, height) : top) {}

  MXBASE_HOST_DEVICE bool Empty() const { return top >= bottom; }

  int x;
  int top;
  int bottom;
};

/// For tensors: a thread does a few elements, a block's width apart, so that neighbors touch neighboring memory.
struct Lanes {
  static constexpr int kCount = 4;
  /// Indices have 32 bits, since a GPU divides longer ones slowly.
  static constexpr int64_t kMostElements = INT32_MAX;

  static Grid Over(uint32_t elements) { return {{DivideUp(elements, kBlockThreads * kCount)}, {kBlockThreads}}; }

  MXBASE_HOST_DEVICE static uint32_t Index(const Thread& at, int lane) {
    return (static_cast<uint32_t>(at.block.x) * kCount + lane) * kBlockThreads + at.thread.x;
  }
};

}  // namespace MxBase::Gpu
