// The fast reductions. All but sorting read their input as blocks of float32.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "MxBase/Ops/Cpu/ElementRows.h"
#include "MxBase/Ops/Cpu/FloatLines.h"
#include "MxBase/Ops/Reductions.h"

namespace MxBase {
namespace {

using enum Reduction;
using F = ElementFunction;

constexpr int64_t kBlock = 3072;
// From here on, neighboring lines fill vectors by themselves.
constexpr int64_t kManyLines = 32;
// Up to here, a block holds enough short lines to fill vectors.
constexpr int64_t kShortSpan = 48;

struct alignas(64) Block : std::array<float, kBlock> {};

// A tensor's elements by their place among all of them.
class Flat {
 public:
  explicit Flat(const Tensor& tensor)
      : data_(tensor.Data()),
        size_(static_cast<int64_t>(SizeOf(tensor.Type()))),
        rowLength_(static_cast<int64_t>(tensor.Desc().ElementCount()) /
                   (tensor.IsContiguous() ? 1 : tensor.GetShape()[0])),
        rowStride_(tensor.ByteStrides()[0]) {}

  std::byte* At(int64_t place) const {
    return place < rowLength_ ? data_ + place * size_
                              : data_ + place / rowLength_ * rowStride_ + place % rowLength_ * size_;
  }
  /// How many of `count` elements from `place` on have no gap between them.
  int64_t Run(int64_t place, int64_t count) const { return std::min(count, rowLength_ - place % rowLength_); }

 private:
  std::byte* data_;
  int64_t size_;
  int64_t rowLength_;
  int64_t rowStride_;
};

// What has been seen of one line.
struct Summary {
  double total = 0;
  float min = NAN;
  float max = NAN;
  int64_t minAt = 0;
  int64_t maxAt = 0;

  void Add(Reduction reduction, const float* values, int64_t count, int64_t first) {
    if (reduction <= Mean) {
      total += FloatLines::Total(reduction, values, count);
      return;
    }
    const auto [low, high] = FloatLines::ExtremesOf(values, count);
    if (low > high) return;
    if (!(min <= low)) {
      min = low;
      if (reduction == MinMax) minAt = first + static_cast<int64_t>(FloatLines::IndexOf(values, count, low));
    }
    if (!(max >= high)) {
      max = high;
      if (reduction >= ArgMax) maxAt = first + static_cast<int64_t>(FloatLines::IndexOf(values, count, high));
    }
  }

  float Result(const LineTask& task) const {
    if (task.reduction == Min) return min;
    if (task.reduction == Max) return max;
    if (task.reduction == ArgMax) return static_cast<float>(maxAt);
    return static_cast<float>(task.reduction == Mean ? total / static_cast<double>(task.length) : total);
  }
};

class LineKernel final : public Kernel {
 public:
  LineKernel(const LineTask& task, DataType in, DataType out)
      : task_(task),
        readsFloats_(in == DataType::Float32),
        widen_({F::Copy}, {in, in, DataType::Float32}),
        narrow_({F::Copy}, {.out = out}),
        fold_({task.reduction <= Mean  ? F::Add
               : task.reduction == Min ? F::Min
                                       : F::Max},
              {}) {}

  static std::string Refusal(const LineTask& task, DataType out) {
    if (task.outer == 0 || task.length == 0 || task.inner == 0) return "the input is empty";
    if (task.reduction == ArgMax && task.length > 1 << 24) return "float32 cannot hold the indices";
    if (task.inner >= kManyLines) return NeedsSummaries(task, out) ? "there are too many channels" : "";
    if (task.reduction == Softmax && (task.inner > 1 || task.length > kBlock)) return "a line is not one block";
    return {};
  }

  void Run(const Command& command) const override {
    const Flat in(command.inputs[0]);
    const Flat out(command.outputs[0]);
    if (task_.inner >= kManyLines) return task_.reduction == Softmax ? SoftmaxAcross(in, out) : FoldAcross(in, out);
    if (task_.reduction == Softmax) return SoftmaxAlong(in, out);
    const bool isShort = task_.length * task_.inner <= kShortSpan;
    if (isShort && !NeedsSummaries(task_, command.outputs[0].Type())) return FoldShort(in, out);
    SummarizeAlong(in, out, command);
  }

 private:
  static bool NeedsSummaries(const LineTask& task, DataType out) {
    return out == DataType::Int64 || task.reduction == AbsSum || task.reduction == SquareSum ||
           task.reduction == MinMax;
  }

  const float* Read(const Flat& in, int64_t place, int64_t count, Block& block) const {
    for (int64_t done = 0, part = 0; done < count; done += part) {
      part = in.Run(place + done, count - done);
      if (readsFloats_ && part == count) return reinterpret_cast<const float*>(in.At(place));
      widen_(in.At(place + done), block.data() + done, part);
    }
    return block.data();
  }

  void Write(const float* values, int64_t count, const Flat& out, int64_t place) const {
    for (int64_t done = 0, part = 0; done < count; done += part) {
      part = out.Run(place + done, count - done);
      narrow_(values + done, out.At(place + done), part);
    }
  }

  // Reduces `count` lines side by side. `step(i)` gives element i of each.
  template <typename Step>
  void Fold(int64_t count, const Step& step, float* results) const {
    // Sums of short stretches lose less to rounding than one running sum.
    constexpr int64_t kStretch = 128;
    Block partial;
    if (task_.reduction == ArgMax) {
      std::fill_n(results, count, 0.0F);
      std::copy_n(step(0), count, partial.data());
      for (int64_t i = 1; i < task_.length; ++i) {
        FloatLines::KeepLarger(step(i), count, static_cast<float>(i), partial.data(), results);
      }
      return;
    }
    for (int64_t begin = 0; begin < task_.length; begin += kStretch) {
      float* into = begin == 0 ? results : partial.data();
      std::copy_n(step(begin), count, into);
      for (int64_t i = begin + 1; i < std::min(begin + kStretch, task_.length); ++i) fold_(step(i), into, into, count);
      if (begin > 0) fold_(into, results, results, count);
    }
    if (task_.reduction == Mean) FloatLines::Rescale(results, count, 0, 1 / static_cast<float>(task_.length), results);
  }

  void FoldAcross(const Flat& in, const Flat& out) const {
    Block block;
    Block results;
    for (int64_t outer = 0; outer < task_.outer; ++outer) {
      for (int64_t first = 0; first < task_.inner; first += kBlock) {
        const int64_t count = std::min(kBlock, task_.inner - first);
        const auto step = [&](int64_t i) {
          return Read(in, (outer * task_.length + i) * task_.inner + first, count, block);
        };
        Fold(count, step, results.data());
        Write(results.data(), count, out, outer * task_.inner + first);
      }
    }
  }

  void FoldShort(const Flat& in, const Flat& out) const {
    const int64_t span = task_.length * task_.inner;
    const int64_t most = kBlock / span / kElementGroup * kElementGroup;
    Block block;
    Block picked;
    Block folded;
    Block results;
    for (int64_t outer = 0; outer < task_.outer; outer += most) {
      const int64_t count = std::min(most, task_.outer - outer);
      const float* values = Read(in, outer * span, count * span, block);
      for (int64_t inner = 0; inner < task_.inner; ++inner) {
        const auto step = [&](int64_t i) {
          FloatLines::Pick(values + i * task_.inner + inner, span, count, picked.data());
          return picked.data();
        };
        Fold(count, step, task_.inner == 1 ? results.data() : folded.data());
        for (int64_t i = 0; task_.inner > 1 && i < count; ++i) results[i * task_.inner + inner] = folded[i];
      }
      Write(results.data(), count * task_.inner, out, outer * task_.inner);
    }
  }

  void Summarize(const Flat& in, int64_t outer, Summary* lines) const {
    const int64_t most = kBlock / task_.inner / kElementGroup * kElementGroup;
    Block block;
    Block picked;
    for (int64_t first = 0; first < task_.length; first += most) {
      const int64_t count = std::min(most, task_.length - first);
      const float* values = Read(in, (outer * task_.length + first) * task_.inner, count * task_.inner, block);
      for (int64_t inner = 0; inner < task_.inner; ++inner) {
        if (task_.inner > 1) FloatLines::Pick(values + inner, task_.inner, count, picked.data());
        lines[inner].Add(task_.reduction, task_.inner > 1 ? picked.data() : values, count, first);
      }
    }
  }

  void SummarizeAlong(const Flat& in, const Flat& out, const Command& command) const {
    const bool exact = command.outputs[0].Type() == DataType::Int64;
    std::array<Summary, kManyLines> lines;
    Block results;
    int64_t written = 0;
    int64_t held = 0;
    for (int64_t outer = 0; outer < task_.outer; ++outer) {
      std::fill_n(lines.begin(), task_.inner, Summary());
      Summarize(in, outer, lines.data());
      if (task_.reduction == MinMax) {
        return StoreMinMax(command, lines[0].min, lines[0].minAt, lines[0].max, lines[0].maxAt);
      }
      for (const Summary& line : std::span(lines).first(task_.inner)) {
        if (exact) {
          *reinterpret_cast<int64_t*>(out.At(written++)) = static_cast<int64_t>(line.total);
        } else {
          results[held++] = line.Result(task_);
        }
      }
      if (held + task_.inner <= kBlock && outer + 1 < task_.outer) continue;
      Write(results.data(), held, out, written);
      written += std::exchange(held, 0);
    }
  }

  void SoftmaxAlong(const Flat& in, const Flat& out) const {
    const int64_t length = task_.length;
    const int64_t total = task_.outer * length;
    const int64_t most = kBlock / length * length;
    Block block;
    for (int64_t first = 0; first < total; first += most) {
      const int64_t count = std::min(most, total - first);
      const float* values = Read(in, first, count, block);
      for (int64_t i = 0; i < count; i += length) {
        FloatLines::Rescale(values + i, length, -FloatLines::ExtremesOf(values + i, length).max, 1, &block[i]);
      }
      exp_(block.data(), block.data(), count);
      for (int64_t i = 0; i < count; i += length) {
        FloatLines::Rescale(&block[i], length, 0, static_cast<float>(1 / FloatLines::Total(Sum, &block[i], length)),
                            &block[i]);
      }
      Write(block.data(), count, out, first);
    }
  }

  void SoftmaxAcross(const Flat& in, const Flat& out) const {
    Block block;
    Block max;
    Block sum;
    for (int64_t outer = 0; outer < task_.outer; ++outer) {
      for (int64_t first = 0; first < task_.inner; first += kBlock) {
        const int64_t count = std::min(kBlock, task_.inner - first);
        const auto place = [&](int64_t i) { return (outer * task_.length + i) * task_.inner + first; };
        const auto step = [&](int64_t i) { return Read(in, place(i), count, block); };
        // Computed twice, because a float16 output could not hold them in between.
        const auto powers = [&](int64_t i) {
          subtract_(step(i), max.data(), block.data(), count);
          exp_(block.data(), block.data(), count);
          return block.data();
        };
        Fold(count, step, max.data());
        std::fill_n(sum.data(), count, 0.0F);
        for (int64_t i = 0; i < task_.length; ++i) add_(powers(i), sum.data(), sum.data(), count);
        for (int64_t i = 0; i < task_.length; ++i) {
          divide_(powers(i), sum.data(), block.data(), count);
          Write(block.data(), count, out, place(i));
        }
      }
    }
  }

  LineTask task_;
  bool readsFloats_;
  ElementLoop widen_;
  ElementLoop narrow_;
  ElementLoop fold_;
  ElementLoop add_{{F::Add}, {}};
  ElementLoop subtract_{{F::Subtract}, {}};
  ElementLoop divide_{{F::Divide}, {}};
  ElementLoop exp_{{F::Exp}, {}};
};

// An unsigned number that sorts as the element with these bits should.
template <typename Bits>
Bits SortKey(Bits bits, bool descending) {
  if constexpr (sizeof(Bits) > 1) {
    constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
    constexpr auto kInfinity = static_cast<Bits>(sizeof(Bits) == 2 ? 0x7C00 : 0x7F800000);
    const Bits magnitude = bits & (kSign - 1);
    if (magnitude > kInfinity) return static_cast<Bits>(-1);
    bits = (bits & kSign) != 0 ? kSign - magnitude : kSign + magnitude;
  }
  return descending ? static_cast<Bits>(~bits) : bits;
}

// Each item has a key in its upper half and an index in its lower. Returns where the sorted ones are.
const uint64_t* SortItems(uint64_t* items, uint64_t* spare, size_t count, size_t keyBytes) {
  if (count < 16 * keyBytes) {
    std::sort(items, items + count);
    return items;
  }
  for (size_t shift = 32; shift < 32 + 8 * keyBytes; shift += 8) {
    std::array<uint32_t, 256> starts{};
    for (size_t i = 0; i < count; ++i) ++starts[items[i] >> shift & 255];
    uint32_t sum = 0;
    for (uint32_t& start : starts) sum += std::exchange(start, sum);
    for (size_t i = 0; i < count; ++i) spare[starts[items[i] >> shift & 255]++] = items[i];
    std::swap(items, spare);
  }
  return items;
}

class SortKernel final : public Kernel {
 public:
  explicit SortKernel(const LineTask& task) : task_(task) {}

  size_t WorkspaceBytes() const override { return 2 * task_.length * sizeof(uint64_t); }

  void Run(const Command& command) const override {
    const size_t size = SizeOf(command.inputs[0].Type());
    if (size == 1) SortLines<uint8_t>(command);
    if (size == 2) SortLines<uint16_t>(command);
    if (size == 4) SortLines<uint32_t>(command);
  }

 private:
  template <typename Bits>
  void SortLines(const Command& command) const {
    const LineTask task = task_;
    const Flat in(command.inputs[0]);
    const Flat out(command.outputs[0]);
    auto* items = command.workspace.Data<uint64_t>();
    for (int64_t line = 0; line < task.outer * task.inner; ++line) {
      const int64_t first = line / task.inner * task.length * task.inner + line % task.inner;
      const int64_t second = task.length > 1 ? first + task.inner : first;
      const std::byte* from = in.At(first);
      std::byte* to = out.At(first);
      const int64_t fromStride = in.At(second) - from;
      const int64_t toStride = out.At(second) - to;
      for (int64_t i = 0; i < task.length; ++i) {
        Bits bits;
        std::memcpy(&bits, from + i * fromStride, sizeof(bits));
        items[i] = uint64_t{SortKey(bits, task.descending)} << 32 | i;
      }
      const uint64_t* sorted = SortItems(items, items + task.length, task.length, sizeof(Bits));
      for (int64_t i = 0; i < task.length; ++i) {
        const auto index = static_cast<uint32_t>(sorted[i]);
        if (task.reduction == SortIndices) {
          std::memcpy(to + i * toStride, &index, sizeof(index));
        } else {
          std::memcpy(to + i * toStride, from + index * fromStride, sizeof(Bits));
        }
      }
    }
  }

  LineTask task_;
};

void SumBytes(const Command& command) {
  const Flat in(command.inputs[0]);
  const auto count = static_cast<int64_t>(command.inputs[0].Desc().ElementCount());
  uint64_t total = 0;
  for (int64_t done = 0, part = 0; done < count; done += part) {
    part = in.Run(done, count - done);
    total += FloatLines::TotalOfBytes(reinterpret_cast<const uint8_t*>(in.At(done)), part);
  }
  *command.outputs[0].Data<int64_t>() = static_cast<int64_t>(total);
}

Offer Prepare(const OpProblem& problem) {
  const LineTask task = LineTaskOf(problem);
  if (task.reduction == Sort || task.reduction == SortIndices) {
    if (problem.inputs[0].ElementCount() == 0 || task.length > INT32_MAX)
      return {nullptr, "a line is empty or too long"};
    return {std::make_shared<SortKernel>(task)};
  }
  std::string refusal = LineKernel::Refusal(task, problem.outputs[0].type);
  if (!refusal.empty()) return {nullptr, std::move(refusal)};
  if (problem.outputs[0].type == DataType::Int64 && task.reduction != SquareSum && task.inner == 1) {
    return {MakeKernel(&SumBytes)};
  }
  return {std::make_shared<LineKernel>(task, problem.inputs[0].type, problem.outputs[0].type)};
}

}  // namespace

KernelVariant FastLines(const char* name) {
  return {name, &Prepare};
}

}  // namespace MxBase
