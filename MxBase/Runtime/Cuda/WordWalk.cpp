#include "MxBase/Runtime/Cuda/WordWalk.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "MxBase/Runtime/Tensor.h"

namespace MxBase {
namespace {

static_assert(WordWalk::kMaxAxes == Shape::kMaxRank + 1);

WordWalk Plan(const unsigned char* from, const Shape& fromStrides, const Tensor& to) {
  WordWalk walk{.from = from, .to = to.Data<unsigned char>(), .axisCount = 1};
  // An element's bytes are the innermost axis. Each axis that carries on where the one inside it ends is merged with
  // it.
  WordWalk::Axis& run = walk.axes[0];
  run = {static_cast<int64_t>(SizeOf(to.Type())), 1, 1};
  for (size_t i = to.GetShape().Rank(); i-- > 0;) {
    const WordWalk::Axis axis{to.GetShape()[i], fromStrides[i], to.ByteStrides()[i]};
    WordWalk::Axis& inner = walk.axes[walk.axisCount - 1];
    const bool carriesOn =
        axis.fromStride == inner.extent * inner.fromStride && axis.toStride == inner.extent * inner.toStride;
    if (axis.extent == 1 || carriesOn) {
      inner.extent *= axis.extent;
    } else {
      walk.axes[walk.axisCount++] = axis;
    }
  }

  uint64_t bits = sizeof walk.pattern | reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(walk.to) |
                  static_cast<uint64_t>(run.extent);
  for (const WordWalk::Axis& axis : std::span(walk.axes).subspan(1, walk.axisCount - 1))
    bits |= static_cast<uint64_t>(axis.fromStride) | static_cast<uint64_t>(axis.toStride);
  walk.wordBytes = static_cast<int>(bits & -bits);
  run = {run.extent / walk.wordBytes, walk.wordBytes, walk.wordBytes};
  walk.words = static_cast<int64_t>(to.Desc().ByteSize()) / walk.wordBytes;
  return walk;
}

}  // namespace

WordWalk PlanCopy(const Tensor& from, const Tensor& to) {
  return Plan(from.Data<unsigned char>(), from.ByteStrides(), to);
}

WordWalk PlanFill(const Tensor& tensor, const std::byte* element) {
  WordWalk walk = Plan(nullptr, tensor.ByteStrides(), tensor);
  const size_t size = SizeOf(tensor.Type());
  for (size_t at = 0; at < sizeof walk.pattern; at += size) std::memcpy(&walk.pattern[at], element, size);
  return walk;
}

}  // namespace MxBase
