#include "MxBase/Ops/Cpu/PixelRows.h"

#include <hwy/cache_control.h>

#include <algorithm>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "MxBase/Ops/Cpu/PixelRows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace MxBase::PixelRows::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<int16_t, kBlock>;
using WordVector = hn::Vec<Words>;
using Floats = hn::ScalableTag<float>;
using Kind = ColorRecipe::Kind;

HWY_INLINE void PickWindows(const BytePicker& picker, size_t windows, const uint8_t* row, const uint8_t* upcoming,
                            uint8_t* HWY_RESTRICT out) {
  const int32_t* start = picker.windowStarts.data();
  const int32_t* const end = start + picker.windowStarts.size();
  const BytePicker::Lookup* lookup = picker.lookups.data();
  for (; start != end; start += windows, lookup += windows, out += BytePicker::kWindow) {
    hwy::Prefetch(upcoming + start[0]);
#if HWY_TARGET == HWY_SCALAR
    for (size_t w = 0; w < windows; ++w) {
      for (size_t i = 0; i < BytePicker::kWindow; ++i) {
        if (lookup[w][i] < BytePicker::kWindow) out[i] = row[start[w] + lookup[w][i]];
      }
    }
#else
    const hn::Full128<uint8_t> d;
    auto bytes = hn::Zero(d);
    for (size_t w = 0; w < windows; ++w) {
      bytes = hn::Or(bytes, hn::TableLookupBytesOr0(hn::LoadU(d, row + start[w]), hn::LoadU(d, lookup[w].data())));
    }
    hn::StoreU(bytes, d, out);
#endif
  }
}

void PickRow(const BytePicker& picker, const uint8_t* row, const uint8_t* upcoming, uint8_t* picked) {
  // Constant counts let the compiler unroll the usual cases.
  switch (picker.windowsPerGroup) {
    case 1:
      return PickWindows(picker, 1, row, upcoming, picked);
    case 2:
      return PickWindows(picker, 2, row, upcoming, picked);
    case 3:
      return PickWindows(picker, 3, row, upcoming, picked);
    default:
      return PickWindows(picker, picker.windowsPerGroup, row, upcoming, picked);
  }
}

HWY_INLINE WordVector Times(WordVector value, int16_t fraction) {
  return hn::MulFixedPoint15(value, hn::Set(Words(), fraction));
}

HWY_INLINE WordVector Clip(WordVector value) {
  return hn::Min(hn::Max(value, hn::Zero(Words())), hn::Set(Words(), 255 << kFractionBits));
}

// Starts from the middle, so that the weight fits a signed word.
HWY_INLINE WordVector Mix(WordVector left, WordVector right, WordVector weight) {
  return hn::Add(hn::Add(left, right), hn::MulHigh(hn::ShiftLeft<1>(hn::Sub(right, left)), weight));
}

HWY_INLINE WordVector BlendAt(const int16_t* upper, const int16_t* lower, int16_t weight) {
  const Words d;
  const auto quarters =
      hn::Add(hn::MulHigh(hn::LoadU(d, upper), hn::Set(d, static_cast<int16_t>(kWholeWeight - weight))),
              hn::MulHigh(hn::LoadU(d, lower), hn::Set(d, weight)));
  return Times(quarters, 1 << (15 - 2));
}

// Takes whole samples in a, b and c, and leaves fixed-point ones there.
template <Kind kKind>
HWY_INLINE void ConvertColor(const ColorRecipe& recipe, WordVector& a, WordVector& b, WordVector& c) {
  const Words d;
  if constexpr (kKind == Kind::Copy) {
    a = hn::ShiftLeft<kFractionBits>(a);
  } else if constexpr (kKind == Kind::RgbToGray) {
    a = hn::Add(hn::Add(Times(hn::ShiftLeft<kFractionBits + 1>(a), recipe.halfGrayWeights[0]),
                        Times(hn::ShiftLeft<kFractionBits + 1>(b), recipe.halfGrayWeights[1])),
                Times(hn::ShiftLeft<kFractionBits + 1>(c), recipe.halfGrayWeights[2]));
  } else {
    const auto y =
        Times(hn::ShiftLeft<kFractionBits + 1>(hn::Sub(a, hn::Set(d, recipe.lumaOffset))), recipe.halfLumaGain);
    a = Clip(y);
    if constexpr (kKind == Kind::YuvToRgb) {
      const auto u = hn::ShiftLeft<kFractionBits + 2>(hn::Sub(b, hn::Set(d, 128)));
      const auto v = hn::ShiftLeft<kFractionBits + 2>(hn::Sub(c, hn::Set(d, 128)));
      const auto& gains = recipe.quarterChromaGains;
      a = Clip(hn::SaturatedAdd(y, Times(v, gains[0])));
      b = Clip(hn::Add(y, hn::Add(Times(u, gains[1]), Times(v, gains[2]))));
      c = Clip(hn::SaturatedAdd(y, Times(u, gains[3])));
    }
  }
}

template <bool kPairs>
HWY_INLINE void LoadSamples(const uint8_t* picked, size_t x, WordVector& left, WordVector& right) {
  const Words d;
  if constexpr (kPairs) {
    const hn::RebindToUnsigned<Words> unsignedWords;
    const auto both = hn::LoadU(unsignedWords, reinterpret_cast<const uint16_t*>(picked) + x);
    left = hn::BitCast(d, hn::And(both, hn::Set(unsignedWords, 0xFF)));
    right = hn::BitCast(d, hn::ShiftRight<8>(both));
  } else {
    left = right = hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, Words>(), picked + x));
  }
}

// The arguments are copies, so that the compiler knows that the stores leave them alone.
template <Kind kKind, bool kPairs>
void SampleAs(const ColorRecipe recipe, const Channels<const uint8_t> picked, const int16_t* weights, size_t width,
              const Channels<int16_t> out) {
  const Words d;
  for (size_t x = 0; x < width; x += hn::Lanes(d)) {
    auto a = hn::Zero(d), b = a, c = a, rightA = a, rightB = a, rightC = a;  // NOLINT(readability-isolate-declaration)
    LoadSamples<kPairs>(picked[0], x, a, rightA);
    if constexpr (kKind == Kind::YuvToRgb || kKind == Kind::RgbToGray) {
      LoadSamples<kPairs>(picked[1], x, b, rightB);
      LoadSamples<kPairs>(picked[2], x, c, rightC);
    }
    ConvertColor<kKind>(recipe, a, b, c);
    if constexpr (kPairs) {
      ConvertColor<kKind>(recipe, rightA, rightB, rightC);
      const auto weight = hn::LoadU(d, weights + x);
      a = Mix(a, rightA, weight);
      b = Mix(b, rightB, weight);
      c = Mix(c, rightC, weight);
    } else {
      a = hn::ShiftLeft<1>(a);
      b = hn::ShiftLeft<1>(b);
      c = hn::ShiftLeft<1>(c);
    }
    hn::StoreU(a, d, out[0] + x);
    if constexpr (kKind == Kind::YuvToRgb) {
      hn::StoreU(b, d, out[1] + x);
      hn::StoreU(c, d, out[2] + x);
    }
  }
}

template <bool kPairs>
void SampleByKind(const ColorRecipe& recipe, const Channels<const uint8_t>& picked, const int16_t* weights,
                  size_t width, const Channels<int16_t>& out) {
  switch (recipe.kind) {
    case Kind::YuvToRgb:
      return SampleAs<Kind::YuvToRgb, kPairs>(recipe, picked, weights, width, out);
    case Kind::LumaToGray:
      return SampleAs<Kind::LumaToGray, kPairs>(recipe, picked, weights, width, out);
    case Kind::RgbToGray:
      return SampleAs<Kind::RgbToGray, kPairs>(recipe, picked, weights, width, out);
    case Kind::Copy:
      for (size_t c = 0; c < recipe.inputs; ++c) {
        SampleAs<Kind::Copy, kPairs>(recipe, {picked[c]}, weights, width, {out[c]});
      }
  }
}

void SampleRow(const ColorRecipe& recipe, const Channels<const uint8_t>& picked, const int16_t* weights, size_t width,
               const Channels<int16_t>& out) {
  if (weights != nullptr) return SampleByKind<true>(recipe, picked, weights, width, out);
  SampleByKind<false>(recipe, picked, weights, width, out);
}

void BlendRow(const int16_t* upper, const int16_t* lower, int16_t weight, size_t width, uint8_t* out) {
  const Words d;
  const hn::Rebind<uint8_t, Words> bytes;
  for (size_t x = 0; x < width; x += hn::Lanes(d)) {
    hn::StoreU(hn::DemoteTo(bytes, BlendAt(upper + x, lower + x, weight)), bytes, out + x);
  }
}

void BlendAndScaleRow(const Channels<const int16_t>& uppers, const Channels<const int16_t>& lowers, int16_t weight,
                      const std::array<float, 3>& gains, const std::array<float, 3>& biases, size_t channels,
                      size_t width, const Channels<float>& outs) {
  constexpr size_t kFloatsAhead = 256;
  const Words d;
  for (size_t c = 0; c < channels; ++c) {
    const int16_t* upper = uppers[c];
    const int16_t* lower = lowers[c];
    float* out = outs[c];
    const hn::CappedTag<float, kBlock / 2> floats;
    const hn::RebindToSigned<decltype(floats)> ints;
    const auto gain = hn::Set(floats, gains[c]);
    const auto bias = hn::Set(floats, biases[c]);
    const auto store = [&](auto words, float* to) HWY_ATTR {
      // A store that misses the cache holds up the next row, whose steps pass their results through memory.
      hwy::Prefetch(to + kFloatsAhead);
      hn::StoreU(hn::MulAdd(hn::ConvertTo(floats, hn::PromoteTo(ints, words)), gain, bias), floats, to);
    };
    for (size_t x = 0; x < width; x += hn::Lanes(d)) {
      const auto rounded = BlendAt(upper + x, lower + x, weight);
#if HWY_TARGET == HWY_SCALAR
      store(rounded, out + x);
#else
      store(hn::LowerHalf(rounded), out + x);
      store(hn::UpperHalf(hn::Half<Words>(), rounded), out + x + hn::Lanes(floats));
#endif
    }
  }
}

void InterleaveRow(const Channels<const uint8_t>& in, size_t width, uint8_t* HWY_RESTRICT out) {
  const hn::ScalableTag<uint8_t> d;
  size_t x = 0;
  for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) {
    hn::StoreInterleaved3(hn::LoadU(d, in[0] + x), hn::LoadU(d, in[1] + x), hn::LoadU(d, in[2] + x), d, out + 3 * x);
  }
  for (; x < width; ++x) {
    for (size_t c = 0; c < 3; ++c) out[3 * x + c] = in[c][x];
  }
}

template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadScaled(Tag d, const uint8_t* in, float gain, float bias) {
  const auto whole = hn::PromoteTo(hn::Rebind<int32_t, Tag>(), hn::LoadU(hn::Rebind<uint8_t, Tag>(), in));
  return hn::MulAdd(hn::ConvertTo(d, whole), hn::Set(d, gain), hn::Set(d, bias));
}

void ScaleRow(const uint8_t* in, float gain, float bias, size_t width, float* HWY_RESTRICT out) {
  const Floats d;
  const hn::CappedTag<float, 1> one;
  size_t x = 0;
  for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) hn::StoreU(LoadScaled(d, in + x, gain, bias), d, out + x);
  for (; x < width; ++x) hn::StoreU(LoadScaled(one, in + x, gain, bias), one, out + x);
}

void ScaleAndInterleaveRow(const Channels<const uint8_t>& in, const std::array<float, 3>& gains,
                           const std::array<float, 3>& biases, size_t width, float* HWY_RESTRICT out) {
  const Floats d;
  const hn::CappedTag<float, 1> one;
  size_t x = 0;
  for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) {
    hn::StoreInterleaved3(LoadScaled(d, in[0] + x, gains[0], biases[0]), LoadScaled(d, in[1] + x, gains[1], biases[1]),
                          LoadScaled(d, in[2] + x, gains[2], biases[2]), d, out + 3 * x);
  }
  for (; x < width; ++x) {
    for (size_t c = 0; c < 3; ++c) hn::StoreU(LoadScaled(one, in[c] + x, gains[c], biases[c]), one, out + 3 * x + c);
  }
}

}  // namespace MxBase::PixelRows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace MxBase::PixelRows {

HWY_EXPORT(PickRow);
HWY_EXPORT(SampleRow);
HWY_EXPORT(BlendRow);
HWY_EXPORT(BlendAndScaleRow);
HWY_EXPORT(InterleaveRow);
HWY_EXPORT(ScaleRow);
HWY_EXPORT(ScaleAndInterleaveRow);

BytePicker::BytePicker(const std::vector<int>& places, int rowBytes) {
  constexpr int kWidth = kWindow;
  const size_t groups = places.size() / kWindow;
  // Calls `open` with the start of each window that a group needs. Going upwards needs the fewest.
  const auto cover = [&](const int* group, const auto& open) {
    int highest = 0;
    for (size_t i = 0; i < kWindow; ++i) highest = std::max(highest, group[i]);
    for (int covered = 0; covered <= highest;) {
      int start = rowBytes - kWidth;
      for (size_t i = 0; i < kWindow; ++i) start = std::min(start, group[i] >= covered ? group[i] : rowBytes);
      open(start);
      covered = start + kWidth;
    }
  };
  for (size_t g = 0; g < groups; ++g) {
    size_t count = 0;
    cover(&places[g * kWindow], [&](int) { ++count; });
    windowsPerGroup = std::max(windowsPerGroup, count);
  }
  Lookup nothing;
  nothing.fill(0x80);
  windowStarts.resize(groups * windowsPerGroup);
  lookups.resize(groups * windowsPerGroup, nothing);
  for (size_t g = 0; g < groups; ++g) {
    const int* group = &places[g * kWindow];
    size_t window = g * windowsPerGroup;
    // A byte that lies in two windows is picked twice, which does no harm.
    cover(group, [&](int start) {
      Lookup lookup;
      for (size_t i = 0; i < kWindow; ++i) {
        const auto offset = static_cast<unsigned>(group[i] - start);
        lookup[i] = static_cast<uint8_t>(offset < kWidth ? offset : 0x80);
      }
      lookups[window] = lookup;
      windowStarts[window++] = start;
    });
    for (; window < (g + 1) * windowsPerGroup; ++window) windowStarts[window] = windowStarts[window - 1];
  }
}

void Pick(const BytePicker& picker, const uint8_t* row, const uint8_t* upcoming, uint8_t* picked) {
  HWY_DYNAMIC_DISPATCH(PickRow)(picker, row, upcoming, picked);
}

void Sample(const ColorRecipe& recipe, const Channels<const uint8_t>& picked, const int16_t* weights, size_t width,
            const Channels<int16_t>& out) {
  HWY_DYNAMIC_DISPATCH(SampleRow)(recipe, picked, weights, width, out);
}

void Blend(const int16_t* upper, const int16_t* lower, int16_t weight, size_t width, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(BlendRow)(upper, lower, weight, width, out);
}

void BlendAndScale(const Channels<const int16_t>& upper, const Channels<const int16_t>& lower, int16_t weight,
                   const std::array<float, 3>& gains, const std::array<float, 3>& biases, size_t channels, size_t width,
                   const Channels<float>& out) {
  HWY_DYNAMIC_DISPATCH(BlendAndScaleRow)(upper, lower, weight, gains, biases, channels, width, out);
}

void Interleave(const Channels<const uint8_t>& in, size_t width, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(InterleaveRow)(in, width, out);
}

void Scale(const uint8_t* in, float gain, float bias, size_t width, float* out) {
  HWY_DYNAMIC_DISPATCH(ScaleRow)(in, gain, bias, width, out);
}

void ScaleAndInterleave(const Channels<const uint8_t>& in, const std::array<float, 3>& gains,
                        const std::array<float, 3>& biases, size_t width, float* out) {
  HWY_DYNAMIC_DISPATCH(ScaleAndInterleaveRow)(in, gains, biases, width, out);
}

}  // namespace MxBase::PixelRows
#endif
