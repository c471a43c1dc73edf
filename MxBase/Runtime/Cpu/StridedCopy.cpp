#include "MxBase/Runtime/Cpu/StridedCopy.h"

#include <cstring>

namespace MxBase {
namespace {

struct Runs {
  int64_t count;
  int64_t fromStride;
  int64_t toStride;
};

// A constant `bytes` turns memcpy into a plain move, which matters when each run is one pixel.
[[gnu::always_inline]] inline void CopyRuns(const std::byte* from, std::byte* to, Runs runs, size_t bytes) {
  for (int64_t i = 0; i < runs.count; ++i) std::memcpy(to + i * runs.toStride, from + i * runs.fromStride, bytes);
}

void CopyAxis(const std::byte* from, std::byte* to, Runs runs, size_t bytes) {
  switch (bytes) {
    case 1:
      return CopyRuns(from, to, runs, 1);
    case 2:
      return CopyRuns(from, to, runs, 2);
    case 3:
      return CopyRuns(from, to, runs, 3);
    case 4:
      return CopyRuns(from, to, runs, 4);
    default:
      return CopyRuns(from, to, runs, bytes);
  }
}

}  // namespace

void CopyStrided(const std::byte* from, const Shape& byteStrides, const Tensor& to) {
  if (to.Empty()) return;
  const Shape& shape = to.GetShape();
  const Shape& toStrides = to.ByteStrides();
  // The trailing axes that are contiguous on both sides make up one run.
  size_t axes = shape.Rank();
  auto runBytes = static_cast<int64_t>(SizeOf(to.Type()));
  while (axes > 0 && (shape[axes - 1] == 1 || (byteStrides[axes - 1] == runBytes && toStrides[axes - 1] == runBytes))) {
    runBytes *= shape[--axes];
  }
  if (axes == 0) {
    std::memmove(to.Data(), from, static_cast<size_t>(runBytes));
    return;
  }
  const auto walk = [&](const auto& self, size_t axis, const std::byte* in, std::byte* out) -> void {
    const Runs runs{shape[axis], byteStrides[axis], toStrides[axis]};
    if (axis + 1 == axes) return CopyAxis(in, out, runs, static_cast<size_t>(runBytes));
    for (int64_t i = 0; i < runs.count; ++i) self(self, axis + 1, in + i * runs.fromStride, out + i * runs.toStride);
  };
  walk(walk, 0, from, to.Data());
}

const std::shared_ptr<const Kernel>& HostCopyKernel() {
  // Never destroyed: a static stream may outlive it otherwise.
  static const auto* kernel = new std::shared_ptr(MakeKernel([](const Command& command) {
    CopyStrided(command.inputs[0].Data(), command.inputs[0].ByteStrides(), command.outputs[0]);
  }));
  return *kernel;
}

const std::shared_ptr<const Kernel>& HostFillKernel() {
  static const auto* kernel = new std::shared_ptr(MakeKernel([](const Command& command) {
    Shape noStrides = command.outputs[0].GetShape();
    for (size_t axis = 0; axis < noStrides.Rank(); ++axis) noStrides[axis] = 0;
    CopyStrided(command.arguments.data(), noStrides, command.outputs[0]);
  }));
  return *kernel;
}

}  // namespace MxBase
