// Operators that cut, join, repeat and reorder tensors of any type.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/LayoutKernels.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Ops/OpenCv/Channels.h"
#include "MxBase/Runtime/Cpu/StridedCopy.h"

namespace MxBase {
namespace {

using enum Param::Type;

constexpr int64_t kMostParts = 4096;

std::vector<KernelVariant> AfterOpenCv(std::vector<KernelVariant> variants) {
#ifdef MXBASE_WITH_OPENCV
  variants.insert(variants.begin(), OpenCvChannelsVariant());
#endif
  return variants;
}

std::vector<TensorDesc> InferSplit(const OpProblem& problem) {
  const TensorDesc& input = OnlyInput(problem);
  const size_t axis = AxisOf(problem, input);
  const int64_t extent = input.shape[axis];
  const bool sized = problem.attributes.Has("sizes");
  if (!sized && (extent < 1 || extent > kMostParts)) {
    Fail(ErrorCode::InvalidArgument, "it makes 1 to {} parts, but axis {} of {} would give {}", kMostParts, axis,
         ToString(input), extent);
  }
  const Value::Numbers sizes = sized ? problem.attributes.Numbers("sizes") : Value::Numbers(extent, 1);
  if (const double sum = std::accumulate(sizes.begin(), sizes.end(), 0.0); sum != static_cast<double>(extent)) {
    Fail(ErrorCode::InvalidArgument, "'sizes' add up to {}, but axis {} of {} has {}", static_cast<int64_t>(sum), axis,
         ToString(input), extent);
  }
  std::vector<TensorDesc> parts(sizes.size(), input);
  for (size_t i = 0; i < parts.size(); ++i) parts[i].shape[axis] = static_cast<int64_t>(sizes[i]);
  return parts;
}

void Split(const OpProblem& problem, const Command& command) {
  const size_t axis = AxisOf(problem, problem.inputs[0]);
  int64_t begin = 0;
  for (const Tensor& part : command.outputs) {
    const Tensor from = command.inputs[0].Slice(axis, begin, begin + part.GetShape()[axis]);
    CopyStrided(from.Data(), from.ByteStrides(), part);
    begin += part.GetShape()[axis];
  }
}

// To merge, [rows, columns] is a picture of one channel.
TensorDesc PartOf(const OpProblem& problem, size_t input) {
  TensorDesc part = problem.inputs[input];
  if (problem.Name() == "merge" && part.shape.Rank() == 2) part.shape.Append(1);
  return part;
}

std::vector<TensorDesc> InferJoin(const OpProblem& problem) {
  if (problem.inputs.empty()) Fail(ErrorCode::InvalidArgument, "it takes 1 or more inputs, not 0");
  TensorDesc whole = PartOf(problem, 0);
  const size_t axis = AxisOf(problem, whole);
  for (size_t i = 1; i < problem.inputs.size(); ++i) {
    TensorDesc part = PartOf(problem, i);
    const int64_t extent = std::exchange(part.shape[axis], whole.shape[axis]);
    if (part != whole || __builtin_add_overflow(whole.shape[axis], extent, &whole.shape[axis])) {
      Fail(ErrorCode::InvalidArgument, "the inputs may differ only along axis {}, but input 0 is {} and input {} is {}",
           axis, ToString(problem.inputs[0]), i, ToString(problem.inputs[i]));
    }
  }
  whole.ByteSize();
  return {whole};
}

void Join(const OpProblem& problem, const Command& command) {
  const size_t axis = AxisOf(problem, problem.outputs[0]);
  int64_t begin = 0;
  for (size_t i = 0; i < command.inputs.size(); ++i) {
    const int64_t end = begin + PartOf(problem, i).shape[axis];
    CopyStrided(command.inputs[i].Data(), command.inputs[i].ByteStrides(), command.outputs[0].Slice(axis, begin, end));
    begin = end;
  }
}

std::vector<TensorDesc> InferTile(const OpProblem& problem) {
  TensorDesc output = OnlyInput(problem);
  const Value::Numbers& repeats = problem.attributes.Numbers("repeats");
  if (repeats.size() > output.shape.Rank()) {
    Fail(ErrorCode::InvalidArgument, "'repeats' has {} values, but {} has {} axes", repeats.size(), ToString(output),
         output.shape.Rank());
  }
  for (size_t axis = 0; axis < repeats.size(); ++axis) {
    if (__builtin_mul_overflow(output.shape[axis], static_cast<int64_t>(repeats[axis]), &output.shape[axis])) {
      Fail(ErrorCode::InvalidArgument, "{} is too large to repeat {} times", ToString(problem.inputs[0]),
           repeats[axis]);
    }
  }
  output.ByteSize();
  return {output};
}

// Fills the first copy along `axis`, and repeats each of its indices while that is still in the cache.
void TileAxis(const Tensor& input, const Tensor& output, size_t axis, const std::byte* from, std::byte* to) {
  const Shape& in = input.GetShape();
  const Shape& out = output.GetShape();
  auto bytes = static_cast<int64_t>(SizeOf(input.Type()));
  for (size_t inner = axis + 1; inner < out.Rank(); ++inner) bytes *= out[inner];
  const int64_t fromStride = input.ByteStrides()[axis];
  const int64_t toStride = output.ByteStrides()[axis];
  const bool repeatsWithin = !std::equal(in.begin() + axis + 1, in.end(), out.begin() + axis + 1);
  if (!repeatsWithin && axis > 0) {
    for (int64_t i = 0; i < out[axis]; i += in[axis]) std::memcpy(to + i * bytes, from, in[axis] * bytes);
    return;
  }
  for (int64_t i = 0; i < in[axis]; ++i) {
    const std::byte* source = from + i * fromStride;
    std::byte* first = to + i * toStride;
    if (repeatsWithin) TileAxis(input, output, axis + 1, source, first);
    for (int64_t copy = repeatsWithin ? in[axis] : 0; copy < out[axis]; copy += in[axis]) {
      std::memcpy(first + copy * toStride, repeatsWithin ? first : source, bytes);
    }
  }
}

void Tile(const OpProblem& /*problem*/, const Command& command) {
  const Tensor& output = command.outputs[0];
  if (!output.Empty()) TileAxis(command.inputs[0], output, 0, command.inputs[0].Data(), output.Data());
}

Shape Permute(const Shape& shape, const OpProblem& problem) {
  Shape permuted;
  for (const double axis : problem.attributes.Numbers("order")) permuted.Append(shape[static_cast<size_t>(axis)]);
  return permuted;
}

std::vector<TensorDesc> InferTranspose(const OpProblem& problem) {
  const TensorDesc& input = OnlyInput(problem);
  Value::Numbers axes;
  for (size_t axis = 0; axis < input.shape.Rank(); ++axis) axes.push_back(static_cast<double>(axis));
  const Value::Numbers& order = problem.attributes.Numbers("order");
  if (!std::ranges::is_permutation(order, axes)) {
    Fail(ErrorCode::InvalidArgument, "'order' must name each axis of {} once, not {}", ToString(input),
         Value(order).ToString());
  }
  return {{Permute(input.shape, problem), input.type}};
}

Mapping TransposeMapping(const OpProblem& problem) {
  const Value::Numbers& order = problem.attributes.Numbers("order");
  const bool swapsRowsAndColumns = std::ranges::find(order, 1) < std::ranges::find(order, 0);
  return swapsRowsAndColumns ? Mapping{.xx = 0, .xy = 1, .yx = 1, .yy = 0} : Mapping();
}

void Transpose(const OpProblem& problem, const Command& command) {
  CopyStrided(command.inputs[0].Data(), Permute(command.inputs[0].ByteStrides(), problem), command.outputs[0]);
}

}  // namespace

void AddLayoutOperators(OperatorRegistry& registry) {
  std::vector<Operator>& operators = registry.operators;
  operators.push_back(
      {{"split",
        "Cuts a tensor along an axis; by default, a picture into its channels.",
        {AxisParam(-1), Param("sizes", Ints, "Each output's extent along the axis. By default all are 1.")
                            .AtLeast(0)
                            .Items(1, kMostParts)}},
       &InferSplit,
       AfterOpenCv({VectorSplit(), Reference(&Split)})});
  operators.push_back({{"merge", "Joins the channels of pictures. An input of two axes is one channel.", {}},
                       &InferJoin,
                       AfterOpenCv({VectorJoin(), Reference(&Join)})});
  operators.push_back(
      {{"concat", "Joins tensors along an axis.", {AxisParam(0)}}, &InferJoin, {VectorJoin(), Reference(&Join)}});
  operators.push_back(
      {{"tile",
        "Repeats a tensor.",
        {Param("repeats", Ints, "How often along each axis, from the first. Later axes stay as they are.")
             .AtLeast(0)
             .Items(1, Shape::kMaxRank)
             .Required()}},
       &InferTile,
       {Reference(&Tile)}});
  operators.push_back({{"transpose",
                        "Reorders a tensor's axes.",
                        {Param("order", Ints, "The input axis that each output axis is. The default takes HWC to CHW.")
                             .Range(0, Shape::kMaxRank - 1)
                             .Default({2, 0, 1})}},
                       &InferTranspose,
                       {VectorTranspose(), PixelChainVariant(), Reference(&Transpose)},
                       &TransposeMapping});
}

}  // namespace MxBase
