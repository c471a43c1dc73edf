#include "MxBase/Ops/Cpu/LayoutKernels.h"

#include <hwy/cache_control.h>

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

template <typename D>
HWY_INLINE void Put(bool streams, hn::Vec<D> value, D d, hn::TFromD<D>* out) {
  if (streams) return hn::Stream(value, d, out);
  hn::StoreU(value, d, out);
}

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
  // An output that would only push the input out of the cache is written past it.
  constexpr size_t kMostCachedBytes = 4 << 20;
  const auto aligned = [](const std::byte* data) { return reinterpret_cast<uintptr_t>(data) % 32 == 0; };
  const bool streams = count * channels * sizeof(T) > kMostCachedBytes &&
                       (join ? aligned(pixelBytes) : std::ranges::all_of(planes, aligned));
  alignas(32) std::array<T, 4 * hn::MaxLanes(d)> woven;
  for (size_t i = 0; join && i < count; i += lanes, pixels += lanes * channels) {
    T* out = streams ? woven.data() : pixels;
    const auto a = hn::LoadU(d, p0 + i);
    const auto b = hn::LoadU(d, p1 + i);
    if (channels == 2) hn::StoreInterleaved2(a, b, d, out);
    if (channels == 3) hn::StoreInterleaved3(a, b, hn::LoadU(d, p2 + i), d, out);
    if (channels == 4) hn::StoreInterleaved4(a, b, hn::LoadU(d, p2 + i), hn::LoadU(d, p3 + i), d, out);
    for (size_t c = 0; streams && c < channels; ++c) hn::Stream(hn::Load(d, out + c * lanes), d, pixels + c * lanes);
  }
  for (size_t i = 0; !join && i < count; i += lanes, pixels += lanes * channels) {
    auto a = hn::Zero(d);
    auto b = a;
    auto c = a;
    auto e = a;
    if (channels == 2) hn::LoadInterleaved2(d, pixels, a, b);
    if (channels == 3) hn::LoadInterleaved3(d, pixels, a, b, c);
    if (channels == 4) hn::LoadInterleaved4(d, pixels, a, b, c, e);
    Put(streams, a, d, p0 + i);
    Put(streams, b, d, p1 + i);
    if (channels > 2) Put(streams, c, d, p2 + i);
    if (channels > 3) Put(streams, e, d, p3 + i);
  }
  if (streams) hwy::FlushStream();
  return count;
}

size_t WeaveRow(bool join, size_t size, std::byte* pixels, const std::array<std::byte*, 4>& planes, size_t channels,
                size_t count) {
  if (size == 1) return WeaveVectors<uint8_t>(join, pixels, planes, channels, count);
  if (size == 2) return WeaveVectors<uint16_t>(join, pixels, planes, channels, count);
  return WeaveVectors<uint32_t>(join, pixels, planes, channels, count);
}

// Transposes the whole squares of 16 bytes a side. Returns the side in elements, or 0 if it does none.
template <typename T>
int64_t TransposeSquares([[maybe_unused]] const std::byte* from, [[maybe_unused]] std::byte* to,
                         [[maybe_unused]] Walk::Axis x, [[maybe_unused]] Walk::Axis y) {
#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE
  return 0;
#else
  constexpr int64_t kSide = 16 / sizeof(T);
  const hn::Full128<T> d;
  using Square = std::array<hn::Vec<decltype(d)>, kSide>;
  for (int64_t row = 0; row + kSide <= y.count; row += kSide) {
    for (int64_t column = 0; column + kSide <= x.count; column += kSide) {
      const std::byte* in = from + column * x.strides[0] + row * sizeof(T);
      std::byte* out = to + row * y.strides[1] + column * sizeof(T);
      Square square;
#pragma GCC unroll 16
      for (int64_t i = 0; i < kSide; ++i) square[i] = hn::LoadU(d, reinterpret_cast<const T*>(in + i * x.strides[0]));
#pragma GCC unroll 4
      for (int64_t done = 1; done < kSide; done *= 2) {
        Square zipped;
#pragma GCC unroll 8
        for (int64_t i = 0; i < kSide / 2; ++i) {
          zipped[2 * i] = hn::InterleaveLower(d, square[i], square[i + kSide / 2]);
          zipped[2 * i + 1] = hn::InterleaveUpper(d, square[i], square[i + kSide / 2]);
        }
        square = zipped;
      }
#pragma GCC unroll 16
      for (int64_t i = 0; i < kSide; ++i) hn::StoreU(square[i], d, reinterpret_cast<T*>(out + i * y.strides[1]));
    }
  }
  return kSide;
#endif
}

int64_t SquaresOfSize(const std::byte* from, std::byte* to, const Walk::Axis& x, const Walk::Axis& y, int64_t size) {
  if (size == 1) return TransposeSquares<uint8_t>(from, to, x, y);
  if (size == 2) return TransposeSquares<uint16_t>(from, to, x, y);
  return size == 4 ? TransposeSquares<uint32_t>(from, to, x, y) : 0;
}

}  // namespace MxBase::Weaving::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace MxBase {
namespace Weaving {

HWY_EXPORT(WeaveRow);
HWY_EXPORT(SquaresOfSize);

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

int64_t TransposeSquares(const std::byte* from, std::byte* to, const Walk::Axis& x, const Walk::Axis& y, int64_t size) {
  return HWY_DYNAMIC_DISPATCH(SquaresOfSize)(from, to, x, y, size);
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
[[gnu::always_inline]] inline void CopyBands(const std::byte* from, std::byte* to, Walk::Axis x, Walk::Axis y,
                                             size_t bytes) {
  // A band writes few rows, each from end to end.
  constexpr int64_t kBand = 4;
  const auto size = static_cast<int64_t>(bytes);
  // A pixel of three channels moves faster as one of four, where the next pixel then overwrites the excess.
  const size_t padded = bytes == 3 || bytes == 6 || bytes == 12 ? bytes / 3 * 4 : bytes;
  const bool dense = x.strides[1] == size && y.strides[0] == size;
  for (int64_t top = 0; top < y.count; top += kBand) {
    const int64_t height = std::min(kBand, y.count - top);
    const std::byte* in = from + top * y.strides[0];
    std::byte* out = to + top * y.strides[1];
    int64_t i = 0;
    for (; dense && top + kBand < y.count && i + 1 < x.count; ++i) {
#pragma GCC unroll 4
      for (int64_t k = 0; k < kBand; ++k)
        std::memcpy(out + i * size + k * y.strides[1], in + i * x.strides[0] + k * size, padded);
    }
    for (; i < x.count; ++i) {
      for (int64_t k = 0; k < height; ++k) {
        std::memcpy(out + i * x.strides[1] + k * y.strides[1], in + i * x.strides[0] + k * y.strides[0], bytes);
      }
    }
  }
}

void CopyPlane(const std::byte* from, std::byte* to, const Walk::Axis& x, const Walk::Axis& y, int64_t bytes) {
  switch (bytes) {
    case 1:
      return CopyBands(from, to, x, y, 1);
    case 2:
      return CopyBands(from, to, x, y, 2);
    case 3:
      return CopyBands(from, to, x, y, 3);
    case 4:
      return CopyBands(from, to, x, y, 4);
    case 6:
      return CopyBands(from, to, x, y, 6);
    case 8:
      return CopyBands(from, to, x, y, 8);
    case 12:
      return CopyBands(from, to, x, y, 12);
    case 16:
      return CopyBands(from, to, x, y, 16);
    default:
      return CopyBands(from, to, x, y, bytes);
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
  const int64_t side = dense ? TransposeSquares(from, to, x, y, bytes) : 0;
  const int64_t columns = side > 0 ? x.count - x.count % side : 0;
  const int64_t rows = side > 0 ? y.count - y.count % side : 0;
  if (columns < x.count) {
    CopyPlane(from + columns * x.strides[0], to + columns * x.strides[1], {x.count - columns, x.strides}, y, bytes);
  }
  if (rows < y.count) {
    CopyPlane(from + rows * y.strides[0], to + rows * y.strides[1], {columns, x.strides}, {y.count - rows, y.strides},
              bytes);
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
