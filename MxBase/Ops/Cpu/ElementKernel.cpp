// Cuts an element-wise problem into contiguous runs. The variants differ only in the loops that they call for each.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "MxBase/Ops/Cpu/ElementRows.h"
#include "MxBase/Ops/Cpu/Walk.h"
#include "MxBase/Ops/Elementwise.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

using Code = ElementLoop::Code;

// Long enough to hide a call, and short enough to stay in the first cache beside the data.
constexpr size_t kBlockBytes = 4096;

void PlainRow(const ElementRule& rule, const void* a, const void* b, const float* c, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<float*>(out)[i] =
        ApplyRule(rule, static_cast<const float*>(a)[i], static_cast<const float*>(b)[i], c != nullptr ? c[i] : 0);
  }
}

template <typename In, typename Out>
void PlainCopy(const ElementRule& /*rule*/, const void* a, const void* /*b*/, const float* /*c*/, void* out,
               size_t count) {
  if constexpr (std::is_same_v<In, Out>) {
    std::memmove(out, a, count * sizeof(In));
  } else {
    // Through bytes, because the output may be the input under another type.
    for (size_t i = 0; i < count; ++i) {
      const Out value = SaturateTo<Out>(static_cast<double>(static_cast<const In*>(a)[i]));
      std::memcpy(static_cast<Out*>(out) + i, &value, sizeof(value));
    }
  }
}

ElementRow FindRow(ElementFunction function, ElementTypes types, Code code) {
  ElementRow row = code == Code::Vector ? ElementRows::FindVector(function, types) : nullptr;
  if (row != nullptr) return row;
  if (function != ElementFunction::Copy) return types == ElementTypes() ? &PlainRow : nullptr;
  WithElementType(types.a, [&]<typename In>(In) {
    WithElementType(types.out, [&]<typename Out>(Out) { row = &PlainCopy<In, Out>; });
  });
  return row;
}

ElementRow FindConversion(DataType from, DataType to, Code code) {
  return from == to ? nullptr : FindRow(ElementFunction::Copy, {from, from, to}, code);
}

struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

// Numbers for each channel, repeated so that a loop can read them like a tensor.
template <typename T>
std::vector<CacheLine> Repeat(const std::vector<float>& values, size_t count) {
  std::vector<CacheLine> lines(values.empty() ? 0 : count * sizeof(T) / sizeof(CacheLine) + 1);
  for (size_t i = 0; i < count && !values.empty(); ++i) {
    reinterpret_cast<T*>(lines.data())[i] = static_cast<T>(values[i % values.size()]);
  }
  return lines;
}

ElementTypes TypesOf(const OpProblem& problem, const ElementTask& task, Code code) {
  ElementTypes types{problem.inputs[0].type, problem.inputs[0].type, problem.outputs[0].type};
  const auto isByte = [](float value) { return value >= 0 && value <= 255 && value == std::floor(value); };
  const bool staysInBytes = code == Code::Vector && types.a == DataType::UInt8 && types.out == DataType::UInt8 &&
                            std::ranges::all_of(task.b, isByte);
  if (!task.b.empty() && !staysInBytes) types.b = DataType::Float32;
  return types;
}

class ElementKernel : public Kernel {
 public:
  ElementKernel(const ElementRule& rule, ElementTypes types, Code code)
      : loop_(rule, types, code), inSize_(SizeOf(types.a)), outSize_(SizeOf(types.out)) {}

  Locality GetLocality() const override { return Locality::Elements; }

 protected:
  ElementLoop loop_;
  size_t inSize_;
  size_t outSize_;
};

// Every tensor has the output's shape.
class AlignedKernel final : public ElementKernel {
 public:
  AlignedKernel(const ElementTask& task, ElementTypes types, Code code)
      : ElementKernel(task.rule, types, code), channels_(task.b.size()) {
    if (task.b.empty()) return;
    const size_t wholeGroups = std::lcm(channels_, kElementGroup);
    const size_t unit = wholeGroups <= kBlockBytes ? wholeGroups : channels_;
    period_ = unit * std::max<size_t>(1, kBlockBytes / SizeOf(types.b) / unit);
    b_ = types.b == DataType::UInt8 ? Repeat<uint8_t>(task.b, period_) : Repeat<float>(task.b, period_);
    c_ = Repeat<float>(task.c, period_);
  }

  Locality GetLocality() const override {
    // A slice of a longer last axis would not know its first channel.
    constexpr size_t kLongestUncutAxis = 4096;
    return channels_ <= kLongestUncutAxis ? Locality::Elements : Locality::Whole;
  }

  void Run(const Command& command) const override {
    const Tensor& first = command.inputs.front();
    const Tensor& second = command.inputs.back();
    const Tensor& output = command.outputs[0];
    const Shape& shape = output.GetShape();
    int64_t rows = shape.Rank() == 0 ? 1 : shape[0];
    size_t length = 1;
    for (size_t axis = 1; axis < shape.Rank(); ++axis) length *= shape[axis];
    if (rows == 0 || length == 0) return;
    const Walk::Offsets strides{first.ByteStrides()[0], second.ByteStrides()[0], output.ByteStrides()[0]};
    const auto inBytes = static_cast<int64_t>(length * inSize_);
    if (strides[0] == inBytes && strides[1] == inBytes && strides[2] == static_cast<int64_t>(length * outSize_)) {
      length *= std::exchange(rows, 1);
    }
    const std::byte* a = first.Data();
    const std::byte* b = &second == &first ? a : second.Data();
    std::byte* out = output.Data();
    for (int64_t row = 0; row < rows; ++row) {
      RunRow(a + row * strides[0], b + row * strides[1], out + row * strides[2], length);
    }
  }

 private:
  void RunRow(const std::byte* a, const std::byte* b, std::byte* out, size_t length) const {
    if (b_.empty()) return loop_(a, b, out, length);
    const auto* c = c_.empty() ? nullptr : reinterpret_cast<const float*>(c_.data());
    for (size_t i = 0; i < length; i += period_) {
      loop_(a + i * inSize_, b_.data(), c, out + i * outSize_, std::min(period_, length - i));
    }
  }

  size_t channels_;
  size_t period_ = 0;
  std::vector<CacheLine> b_;
  std::vector<CacheLine> c_;
};

// Hands out blocks of one input as contiguous elements, copying only those that are not.
class BlockReader {
 public:
  BlockReader(size_t size, int64_t rowStride, int64_t columnStride)
      : size_(static_cast<int64_t>(size)), rowStride_(rowStride), columnStride_(columnStride) {}

  const std::byte* Read(const std::byte* start, int64_t rows, int64_t columns) {
    if (columnStride_ == size_ && (rows == 1 || rowStride_ == columns * size_)) return start;
    if (start != held_ || rows > heldRows_ || columns != heldColumns_) {
      if (size_ == 1) Gather<uint8_t>(start, rows, columns);
      if (size_ == 2) Gather<uint16_t>(start, rows, columns);
      if (size_ == 4) Gather<uint32_t>(start, rows, columns);
      held_ = start;
      heldRows_ = rows;
      heldColumns_ = columns;
    }
    return block_.data();
  }

 private:
  template <typename T>
  void Gather(const std::byte* start, int64_t rows, int64_t columns) {
    const int64_t rowStride = rowStride_;
    const int64_t columnStride = columnStride_;
    std::byte* out = block_.data();
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column, out += sizeof(T)) {
        std::memcpy(out, start + row * rowStride + column * columnStride, sizeof(T));
      }
    }
  }

  alignas(64) std::array<std::byte, kBlockBytes> block_;
  int64_t size_;
  int64_t rowStride_;
  int64_t columnStride_;
  const std::byte* held_ = nullptr;
  int64_t heldRows_ = 0;
  int64_t heldColumns_ = 0;
};

int64_t BroadcastStride(const Tensor& tensor, size_t axesFromEnd) {
  const Shape& shape = tensor.GetShape();
  if (axesFromEnd > shape.Rank() || shape[shape.Rank() - axesFromEnd] == 1) return 0;
  return tensor.ByteStrides()[shape.Rank() - axesFromEnd];
}

class BroadcastKernel final : public ElementKernel {
 public:
  using ElementKernel::ElementKernel;

  void Run(const Command& command) const override {
    const Tensor& output = command.outputs[0];
    if (output.Empty()) return;
    const Shape& shape = output.GetShape();
    Walk walk;
    for (size_t back = 1; back <= shape.Rank(); ++back) {
      walk.Add({shape[shape.Rank() - back],
                {BroadcastStride(command.inputs[0], back), BroadcastStride(command.inputs[1], back),
                 BroadcastStride(output, back)}});
    }
    // A block is part of one long row, or many short rows that the output holds without gaps.
    const auto outSize = static_cast<int64_t>(outSize_);
    const Walk::Axis x = walk[0].strides[2] == outSize ? walk.Take(0) : Walk::Axis();
    const Walk::Axis y = walk[0].strides[2] == x.count * outSize ? walk.Take(0) : Walk::Axis();
    const auto capacity = static_cast<int64_t>(kBlockBytes / inSize_);
    const int64_t width = std::min(x.count, capacity);
    int64_t height = capacity / width;
    if (const auto group = static_cast<int64_t>(kElementGroup); height > group) height -= height % group;

    BlockReader first(inSize_, y.strides[0], x.strides[0]);
    BlockReader second(inSize_, y.strides[1], x.strides[1]);
    const std::byte* a = command.inputs[0].Data();
    const std::byte* b = command.inputs[1].Data();
    std::byte* out = output.Data();
    walk.ForEach([&](const Walk::Offsets& offsets) {
      for (int64_t row = 0; row < y.count; row += height) {
        for (int64_t column = 0; column < x.count; column += width) {
          const int64_t rows = std::min(height, y.count - row);
          const int64_t columns = std::min(width, x.count - column);
          const auto at = [&](size_t i) { return offsets[i] + row * y.strides[i] + column * x.strides[i]; };
          loop_(first.Read(a + at(0), rows, columns), second.Read(b + at(1), rows, columns), out + at(2),
                rows * columns);
        }
      }
    });
  }
};

KernelVariant ElementVariant(const char* name, TaskMaker taskOf, Code code) {
  return {name, [taskOf = std::move(taskOf), code](const OpProblem& problem) -> Offer {
            const ElementTask task = taskOf(problem);
            const ElementTypes types = TypesOf(problem, task, code);
            if (problem.inputs.front().shape != problem.inputs.back().shape) {
              return {std::make_shared<BroadcastKernel>(task.rule, types, code)};
            }
            return {std::make_shared<AlignedKernel>(task, types, code)};
          }};
}

}  // namespace

ElementLoop::ElementLoop(const ElementRule& rule, ElementTypes types, Code code)
    : rule_(rule),
      aSize_(SizeOf(types.a)),
      bSize_(SizeOf(types.b)),
      outSize_(SizeOf(types.out)),
      row_(FindRow(rule.function, types, code)) {
  if (row_ != nullptr) return;
  widenA_ = FindConversion(types.a, DataType::Float32, code);
  widenB_ = FindConversion(types.b, DataType::Float32, code);
  row_ = FindRow(rule.function, {}, code);
  narrow_ = FindConversion(DataType::Float32, types.out, code);
}

void ElementLoop::RunGroups(const std::byte* a, const std::byte* b, const float* c, std::byte* out,
                            size_t count) const {
  if (widenA_ == nullptr && widenB_ == nullptr && narrow_ == nullptr) return row_(rule_, a, b, c, out, count);
  constexpr size_t kBlock = 512;
  alignas(64) std::array<float, kBlock> first;
  alignas(64) std::array<float, kBlock> second;
  for (size_t i = 0; i < count; i += kBlock) {
    const size_t part = std::min(kBlock, count - i);
    const auto widen = [&](ElementRow convert, const void* from, float* to) -> const void* {
      if (convert == nullptr) return from;
      convert(rule_, from, from, nullptr, to, part);
      return to;
    };
    const void* x = widen(widenA_, a + i * aSize_, first.data());
    const void* y = a == b ? x : widen(widenB_, b + i * bSize_, second.data());
    void* to = out + i * outSize_;
    row_(rule_, x, y, c != nullptr ? c + i : nullptr, narrow_ != nullptr ? first.data() : to, part);
    if (narrow_ != nullptr) narrow_(rule_, first.data(), first.data(), nullptr, to, part);
  }
}

void ElementLoop::operator()(const void* a, const void* b, const float* c, void* out, size_t count) const {
  const auto* x = static_cast<const std::byte*>(a);
  const auto* y = static_cast<const std::byte*>(b);
  auto* to = static_cast<std::byte*>(out);
  const size_t rest = count % kElementGroup;
  const size_t whole = count - rest;
  if (whole > 0) RunGroups(x, y, c, to, whole);
  if (rest == 0) return;
  // Redoing an overlapping group would be wrong when the output is the input, so the rest is padded to one.
  using Group = std::array<std::byte, kElementGroup * sizeof(int64_t)>;
  const auto pad = [rest](Group& group, const void* from, size_t size) {
    std::memset(group.data(), 0, kElementGroup * size);
    std::memcpy(group.data(), from, rest * size);
    return group.data();
  };
  alignas(64) std::array<Group, 4> groups;
  const std::byte* first = pad(groups[0], x + whole * aSize_, aSize_);
  const std::byte* second = a == b ? first : pad(groups[1], y + whole * bSize_, bSize_);
  if (c != nullptr) c = reinterpret_cast<const float*>(pad(groups[2], c + whole, sizeof(float)));
  RunGroups(first, second, c, groups[3].data(), kElementGroup);
  std::memcpy(to + whole * outSize_, groups[3].data(), rest * outSize_);
}

KernelVariant VectorElements(TaskMaker taskOf) {
  return ElementVariant("vector", std::move(taskOf), Code::Vector);
}

KernelVariant ReferenceElements(TaskMaker taskOf) {
  return ElementVariant("reference", std::move(taskOf), Code::Plain);
}

}  // namespace MxBase
