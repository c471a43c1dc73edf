#include "MxBase/Ops/Cpu/LayoutKernels.h"

#include <algorithm>
#include <cstring>

#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/Walk.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "MxBase/Ops/Cpu/LayoutKernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace MxBase::Weaving::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Returns how many pixels it did.
template <typename T>
size_t WeaveVectors(bool join, std::byte* pixelBytes, const std::array<std::byte*, 4>& planes, size_t channels,
                    size_t count) {
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  const size_t lanes = hn::Lanes(d);
  count -= count % lanes;
  T* pixels = reinterpret_cast<T*>(pixelBytes);
  T* const p0 = reinterpret_cast<T*>(planes[0]);
  T* const p1 = reinterpret_cast<T*>(planes[1]);
  T* const p2 = reinterpret_cast<T*>(planes[2]);
  T* const p3 = reinterpret_cast<T*>(planes[3]);
  if (join) {
    for (size_t i = 0; i < count; i += lanes, pixels += lanes * channels) {
      const auto a = hn::LoadU(d, p0 + i);
      const auto b = hn::LoadU(d, p1 + i);
      if (channels == 2) hn::StoreInterleaved2(a, b, d, pixels);
      if (channels == 3) hn::StoreInterleaved3(a, b, hn::LoadU(d, p2 + i), d, pixels);
      if (channels == 4) hn::StoreInterleaved4(a, b, hn::LoadU(d, p2 + i), hn::LoadU(d, p3 + i), d, pixels);
    }
    return count;
  }
  for (size_t i = 0; i < count; i += lanes, pixels += lanes * channels) {
    auto a = hn::Zero(d);
    auto b = a;
    auto c = a;
    auto e = a;
    if (channels == 2) hn::LoadInterleaved2(d, pixels, a, b);
    if (channels == 3) hn::LoadInterleaved3(d, pixels, a, b, c);
    if (channels == 4) hn::LoadInterleaved4(d, pixels, a, b, c, e);
    hn::StoreU(a, d, p0 + i);
    hn::StoreU(b, d, p1 + i);
    if (channels > 2) hn::StoreU(c, d, p2 + i);
    if (channels > 3) hn::StoreU(e, d, p3 + i);
  }
  return count;
}

size_t WeaveRow(bool join, size_t size, std::byte* pixels, const std::array<std::byte*, 4>& planes, size_t channels,
                size_t count) {
  if (size == 1) return WeaveVectors<uint8_t>(join, pixels, planes, channels, count);
  if (size == 2) return WeaveVectors<uint16_t>(join, pixels, planes, channels, count);
  return WeaveVectors<uint32_t>(join, pixels, planes, channels, count);
}

}  // namespace MxBase::Weaving::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace MxBase {
namespace Weaving {

HWY_EXPORT(WeaveRow);

using Planes = std::array<std::byte*, 4>;

bool CanWeave(int64_t size, int64_t channels) {
  return (size == 1 || size == 2 || size == 4) && channels >= 2 && channels <= 4;
}

// Joins planes into pixels, or splits pixels into planes.
void Weave(bool join, size_t size, std::byte* pixels, const Planes& planes, size_t channels, size_t count) {
  for (size_t i = HWY_DYNAMIC_DISPATCH(WeaveRow)(join, size, pixels, planes, channels, count); i < count; ++i) {
    for (size_t c = 0; c < channels; ++c) {
      std::byte* woven = pixels + (i * channels + c) * size;
      std::byte* apart = planes[c] + i * size;
      std::memcpy(join ? woven : apart, join ? apart : woven, size);
    }
  }
}

}  // namespace Weaving

namespace {

using namespace Weaving;

void WeaveTensors(bool join, const Tensor& whole, const std::vector<Tensor>& parts) {
  if (whole.Empty()) return;
  const bool gapless = whole.IsContiguous() && std::ranges::all_of(parts, &Tensor::IsContiguous);
  const int64_t rows = gapless ? 1 : whole.GetShape()[0];
  const size_t count = parts[0].Desc().ElementCount() / rows;
  for (int64_t row = 0; row < rows; ++row) {
    Planes planes{};
    for (size_t c = 0; c < parts.size(); ++c) planes[c] = parts[c].Data() + row * parts[c].ByteStrides()[0];
    Weave(join, SizeOf(whole.Type()), whole.Data() + row * whole.ByteStrides()[0], planes, parts.size(), count);
  }
}

Offer PrepareWeave(const OpProblem& problem, bool join) {
  const TensorDesc& whole = join ? problem.outputs[0] : problem.inputs[0];
  const std::vector<TensorDesc>& parts = join ? problem.inputs : problem.outputs;
  const size_t axis = AxisOf(problem, whole);
  const auto isPlane = [&](const TensorDesc& part) { return part.shape.Rank() == axis || part.shape[axis] == 1; };
  if (axis + 1 != whole.shape.Rank() || !std::ranges::all_of(parts, isPlane) ||
      !CanWeave(static_cast<int64_t>(SizeOf(whole.type)), std::ssize(parts))) {
    return {nullptr, "it does a last axis of 2 to 4 single channels, of up to 4 bytes each"};
  }
  return {MakeKernel([join](const Command& command) {
    WeaveTensors(join, join ? command.outputs[0] : command.inputs[0], join ? command.inputs : command.outputs);
  })};
}

// `x` is the output's inner axis, and `y` the input's. A constant `bytes` turns memcpy into plain moves.
[[gnu::always_inline]] inline void CopyTiles(const std::byte* from, std::byte* to, Walk::Axis x, Walk::Axis y,
                                             size_t bytes) {
  // A strip reads so few rows that their cache lines last until they are used up.
  constexpr int64_t kStrip = 64;
  for (int64_t left = 0; left < x.count; left += kStrip) {
    const int64_t width = std::min(kStrip, x.count - left);
    for (int64_t row = 0; row < y.count; ++row) {
      const std::byte* in = from + left * x.strides[0] + row * y.strides[0];
      std::byte* out = to + left * x.strides[1] + row * y.strides[1];
#pragma GCC unroll 4
      for (int64_t i = 0; i < width; ++i) std::memcpy(out + i * x.strides[1], in + i * x.strides[0], bytes);
    }
  }
}

void TransposePlane(std::byte* from, std::byte* to, const Walk::Axis& x, const Walk::Axis& y, int64_t bytes) {
  const bool dense = x.strides[1] == bytes && y.strides[0] == bytes;
  Planes planes{};
  if (dense && CanWeave(bytes, y.count) && x.strides[0] == y.count * bytes) {
    for (int64_t c = 0; c < y.count; ++c) planes[c] = to + c * y.strides[1];
    return Weave(false, bytes, from, planes, y.count, x.count);
  }
  if (dense && CanWeave(bytes, x.count) && y.strides[1] == x.count * bytes) {
    for (int64_t c = 0; c < x.count; ++c) planes[c] = from + c * x.strides[0];
    return Weave(true, bytes, to, planes, x.count, y.count);
  }
  switch (bytes) {
    case 1:
      return CopyTiles(from, to, x, y, 1);
    case 2:
      return CopyTiles(from, to, x, y, 2);
    case 3:
      return CopyTiles(from, to, x, y, 3);
    case 4:
      return CopyTiles(from, to, x, y, 4);
    case 6:
      return CopyTiles(from, to, x, y, 6);
    case 8:
      return CopyTiles(from, to, x, y, 8);
    case 12:
      return CopyTiles(from, to, x, y, 12);
    case 16:
      return CopyTiles(from, to, x, y, 16);
    default:
      return CopyTiles(from, to, x, y, bytes);
  }
}

void Transpose(const Tensor& input, const Value::Numbers& order, const Tensor& output) {
  if (output.Empty()) return;
  Walk walk;
  for (size_t axis = order.size(); axis-- > 0;) {
    walk.Add(
        {output.GetShape()[axis], {input.ByteStrides()[static_cast<size_t>(order[axis])], output.ByteStrides()[axis]}});
  }
  auto bytes = static_cast<int64_t>(SizeOf(input.Type()));
  if (walk[0].strides[0] == bytes && walk[0].strides[1] == bytes) bytes *= walk.Take(0).count;
  const Walk::Axis x = walk.Take(0);
  size_t innermost = 0;
  for (size_t i = 1; i < walk.Rank(); ++i) {
    if (walk[i].strides[0] < walk[innermost].strides[0]) innermost = i;
  }
  const Walk::Axis y = walk.Take(innermost);
  std::byte* from = input.Data();
  std::byte* to = output.Data();
  walk.ForEach([&](const Walk::Offsets& offsets) { TransposePlane(from + offsets[0], to + offsets[1], x, y, bytes); });
}

}  // namespace

KernelVariant VectorSplit() {
  return {"vector", [](const OpProblem& problem) { return PrepareWeave(problem, false); }};
}

KernelVariant VectorJoin() {
  return {"vector", [](const OpProblem& problem) { return PrepareWeave(problem, true); }};
}

KernelVariant VectorTranspose() {
  return {"vector", [](const OpProblem& problem) {
            return Offer{MakeKernel([order = problem.attributes.Numbers("order")](const Command& command) {
              Transpose(command.inputs[0], order, command.outputs[0]);
            })};
          }};
}

}  // namespace MxBase
#endif
