// The element-wise, reducing and layout operators, held to values that are known independently.
#include <gmock/gmock.h>

#include <numeric>

#include "MxBase/Runtime/Elements.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "MxBase/SingleOp/Operator.h"
#include "tests/Core/ExpectError.h"

namespace MxBase {
namespace {

using enum DataType;
using Values = std::vector<double>;

Tensor Holding(const TensorDesc& desc, const Values& values) {
  Tensor tensor(desc);
  WithElementType(desc.type, [&]<typename T>(T) {
    std::vector<T> elements(values.size());
    for (size_t i = 0; i < values.size(); ++i) elements[i] = static_cast<T>(values[i]);
    tensor.CopyFromHost(std::as_bytes(std::span(elements)));
  });
  return tensor;
}

Tensor Bytes(const Values& values) {
  return Holding({{std::ssize(values)}}, values);
}

Tensor Floats(const Values& values) {
  return Holding({{std::ssize(values)}, Float32}, values);
}

Tensor Counting(const Shape& shape, DataType type = Float32) {
  Values values(TensorDesc{shape}.ElementCount());
  std::iota(values.begin(), values.end(), 0);
  return Holding({shape, type}, values);
}

Values ValuesOf(const Tensor& tensor) {
  Values values;
  WithElementType(tensor.Type(), [&]<typename T>(T) {
    for (const T element : tensor.ToVector<T>()) values.push_back(static_cast<double>(element));
  });
  return values;
}

OperatorDesc Describe(const char* name, const std::vector<TensorDesc>& inputs, const Params& attributes = {}) {
  OperatorDesc desc(name, attributes);
  for (const TensorDesc& input : inputs) desc.AddInputTensorDesc(input.shape, input.type);
  return desc;
}

std::vector<Tensor> Launch(const char* name, const std::vector<Tensor>& inputs, const Params& attributes = {},
                           const std::string& variant = {}) {
  std::vector<TensorDesc> descs;
  descs.reserve(inputs.size());
  for (const Tensor& input : inputs) descs.push_back(input.Desc());
  Stream stream;
  auto outputs = OpLauncher(Describe(name, descs, attributes), stream.GetDevice(), variant).Launch(stream, inputs);
  stream.Synchronize();
  return outputs;
}

// As in "uint8[2] 1 2", on which the first variant and the reference must agree.
std::string Apply(const char* name, const std::vector<Tensor>& inputs, const Params& attributes = {}) {
  const auto textOf = [&](const char* variant) {
    std::ostringstream text;
    for (const Tensor& output : Launch(name, inputs, attributes, variant)) {
      text << (text.tellp() > 0 ? "; " : "") << ToString(output.Desc());
      for (const double value : ValuesOf(output)) text << ' ' << (std::isnan(value) ? NAN : value);
    }
    return text.str();
  };
  EXPECT_EQ(textOf(""), textOf("reference")) << name;
  return textOf("");
}

TEST(Elementwise, BytesRoundToEvenAndSaturate) {
  EXPECT_EQ(Apply("add", {Bytes({1, 200}), Bytes({2, 100})}), "uint8[2] 3 255");
  EXPECT_EQ(Apply("add", {Bytes({1, 200})}, {{"value", -5}}), "uint8[2] 0 195");
  EXPECT_EQ(Apply("multiply", {Bytes({1, 3, 5})}, {{"value", 0.5}}), "uint8[3] 0 2 2");
  EXPECT_EQ(Apply("divide", {Bytes({7, 7, 0}), Bytes({2, 0, 0})}), "uint8[3] 4 0 0");
  EXPECT_EQ(Apply("exp", {Bytes({0, 5, 6, 255})}), "uint8[4] 1 148 255 255");
  EXPECT_EQ(Apply("log", {Bytes({0, 255})}), "uint8[2] 0 6");
  EXPECT_EQ(Apply("compare", {Bytes({2, 3})}, {{"condition", "less"}, {"value", 2.5}}), "uint8[2] 255 0");
}

TEST(Elementwise, FloatsHaveTheirUsualCorners) {
  const Tensor corners = Floats({NAN, INFINITY, -INFINITY, 0, -1});
  EXPECT_EQ(Apply("log", {corners}), "float32[5] nan inf nan -inf nan");
  EXPECT_EQ(Apply("exp", {corners}), "float32[5] nan inf 0 1 0.367879");
  EXPECT_EQ(Apply("divide", {corners}, {{"value", 0}}), "float32[5] nan inf -inf nan -inf");
  EXPECT_EQ(Apply("min", {corners}, {{"value", 2}}), "float32[5] 2 2 -inf 0 -1");
  EXPECT_EQ(Apply("clip", {corners}, {{"min", 0}}), "float32[5] nan inf 0 0 0");
  EXPECT_EQ(Apply("compare", {corners, corners}, {{"condition", "not_equal"}}), "uint8[5] 255 0 0 0 0");
  EXPECT_EQ(Apply("pow", {Floats({-2, -2, 0, 4}), Floats({3, 0.5, 0, -0.5})}), "float32[4] -8 nan 1 0.5");
  EXPECT_EQ(Apply("square", {Holding({{2}, Float16}, {3, 300})}), "float16[2] 9 inf");
}

TEST(Elementwise, BroadcastsAsNumPyDoes) {
  const std::vector<std::pair<Shape, Shape>> pairs{
      {{3, 700, 3}, {3}}, {{3, 700, 3}, {3, 700, 1}}, {{3, 1, 1}, {2500}},    {{2, 1, 5}, {7, 1}},
      {{}, {2, 3, 700}},  {{5, 300, 3}, {5, 1, 3}},   {{2, 3, 1}, {2, 1, 70}}};
  for (const auto& [a, b] : pairs) {
    const Tensor output = Launch("scale_add", {Counting(a), Counting(b)}, {{"scale", -1000}})[0];
    const Shape& shape = output.GetShape();
    const auto source = [&](const Shape& input, int64_t place) {
      int64_t index = 0;
      int64_t stride = 1;
      for (size_t back = 1; back <= input.Rank(); place /= shape[shape.Rank() - back++]) {
        index += place % shape[shape.Rank() - back] % input[input.Rank() - back] * stride;
        stride *= input[input.Rank() - back];
      }
      return static_cast<double>(index);
    };
    Values expected(output.Desc().ElementCount());
    for (int64_t i = 0; i < std::ssize(expected); ++i) expected[i] = source(b, i) - 1000 * source(a, i);
    EXPECT_EQ(ValuesOf(output), expected) << ToString(a) << ToString(b);
  }
}

TEST(Elementwise, ValuesFollowTheirChannels) {
  for (const int64_t channels : {2, 7, 65, 1000, 5000}) {
    Values values(channels);
    std::iota(values.begin(), values.end(), 0);
    const Values result =
        ValuesOf(Launch("subtract", {Counting({9000 / channels + 2, channels})}, {{"value", values}})[0]);
    for (int64_t i = 0; i < std::ssize(result); ++i) ASSERT_EQ(result[i], i - i % channels) << channels;
  }
}

TEST(Elementwise, KernelsRunInPlaceOnSlices) {
  for (const DataType type : {UInt8, Float16, Float32}) {
    const Tensor row = Counting({1, 50, 3}, type);
    const Params attributes{{"value", {1, 2, 3}}};
    const OpProblem problem = Resolve(Describe("add", {{{9, 500, 3}, type}}, attributes));
    for (const KernelVariant& variant : problem.op->variants) {
      const auto kernel = variant.prepare(problem).kernel;
      EXPECT_EQ(kernel->GetLocality(), Kernel::Locality::Elements);
      Command command;
      command.inputs = command.outputs = {Counting(row.GetShape(), type)};
      kernel->Run(command);
      EXPECT_EQ(ValuesOf(command.outputs[0]), ValuesOf(Launch("add", {row}, attributes)[0]));
    }
  }
}

TEST(Reductions, GiveKnownValues) {
  const Tensor matrix = Holding({{2, 3}, Float32}, {1, -5, 3, NAN, 3, -5});
  const Tensor counting = Counting({2, 3}, UInt8);
  EXPECT_EQ(Apply("sum", {counting}), "int64[] 15");
  EXPECT_EQ(Apply("square_sum", {counting}, {{"per_channel", true}}), "int64[3] 9 17 29");
  EXPECT_EQ(Apply("abs_sum", {matrix}, {{"per_channel", true}}), "float32[3] nan 8 8");
  EXPECT_EQ(Apply("min_max", {matrix}), "float32[2] -5 3; int64[2,2] 0 1 0 2");
  EXPECT_EQ(Apply("min_max", {Floats({NAN, NAN})}), "float32[2] nan nan; int64[2,1] 0 0");
  EXPECT_EQ(Apply("reduce", {counting}, {{"function", "mean"}, {"axis", 0}}), "float32[3] 1.5 2.5 3.5");
  EXPECT_EQ(Apply("reduce", {matrix}, {{"function", "max"}, {"keep_axis", true}}), "float32[2,1] 3 3");
  EXPECT_EQ(Apply("argmax", {matrix}), "int32[2] 2 1");
  EXPECT_EQ(Apply("sort", {matrix}, {{"descending", true}}), "float32[2,3] 3 1 -5 3 -5 nan");
  EXPECT_EQ(Apply("sort_indices", {Bytes({5, 7, 5, 7})}, {{"descending", true}}), "int32[4] 1 3 0 2");
  EXPECT_EQ(Apply("softmax", {Floats({1000, -INFINITY, 1000})}), "float32[3] 0.5 0 0.5");
}

TEST(Reductions, SumsOfBytesAreExact) {
  constexpr int64_t kCount = 70001;
  EXPECT_EQ(ValuesOf(Launch("square_sum", {Bytes(Values(kCount, 255))})[0]), Values{255.0 * 255 * kCount});
}

TEST(Layout, GivesKnownValues) {
  const Tensor matrix = Counting({2, 2}, UInt8);
  EXPECT_EQ(Apply("split", {matrix}), "uint8[2,1] 0 2; uint8[2,1] 1 3");
  EXPECT_EQ(Apply("split", {Bytes({1, 2, 3})}, {{"sizes", {2, 1}}}), "uint8[2] 1 2; uint8[1] 3");
  EXPECT_EQ(Apply("merge", {matrix, Counting({2, 2, 2}, UInt8)}), "uint8[2,2,3] 0 0 1 1 2 3 2 4 5 3 6 7");
  EXPECT_EQ(Apply("concat", {matrix, Counting({2, 1}, UInt8)}, {{"axis", 1}}), "uint8[2,3] 0 1 0 2 3 1");
  EXPECT_EQ(Apply("tile", {matrix}, {{"repeats", 2}}), "uint8[4,2] 0 1 2 3 0 1 2 3");
  EXPECT_EQ(Apply("tile", {Counting({1, 2, 1}, UInt8)}, {{"repeats", {1, 2, 2}}}), "uint8[1,4,2] 0 0 1 1 0 0 1 1");
}

TEST(Layout, SplitsAndMergesWhatIsTooLargeForTheCache) {
  const Tensor picture = Counting({601, 601, 3});
  const std::vector<Tensor> planes = Launch("split", {picture});
  EXPECT_TRUE(planes[2].ToVector<float>() == Launch("split", {picture}, {}, "reference")[2].ToVector<float>());
  EXPECT_TRUE(Launch("merge", planes)[0].ToVector<float>() == picture.ToVector<float>());
}

TEST(TensorOperators, TakeScalars) {
  const Tensor three = Holding({{}, Float32}, {3});
  EXPECT_EQ(Apply("add", {three, three}), "float32[] 6");
  EXPECT_EQ(Apply("pow", {three}, {{"value", 3}}), "float32[] 27");
  EXPECT_EQ(Apply("sum", {three}, {{"per_channel", true}}), "float32[] 3");
  EXPECT_EQ(Apply("min_max", {three}), "float32[2] 3 3; int64[2,0]");
}

TEST(TensorOperators, TakeEmptyTensors) {
  const Tensor none = Counting({0, 2});
  EXPECT_EQ(Apply("add", {none}, {{"value", {1, 2}}}), "float32[0,2]");
  EXPECT_EQ(Apply("add", {none, Floats({1, 2})}), "float32[0,2]");
  EXPECT_EQ(Apply("sum", {none}), "float32[] 0");
  EXPECT_EQ(Apply("reduce", {none}, {{"function", "mean"}, {"axis", 0}}), "float32[2] nan nan");
  EXPECT_EQ(Apply("argmax", {none}), "int32[0]");
  EXPECT_EQ(Apply("sort", {none}, {{"axis", 0}}), "float32[0,2]");
  EXPECT_EQ(Apply("softmax", {none}, {{"axis", 0}}), "float32[0,2]");
  EXPECT_EQ(Apply("split", {none}), "float32[0,1]; float32[0,1]");
  EXPECT_EQ(Apply("concat", {none, Counting({1, 2})}), "float32[1,2] 0 1");
  EXPECT_EQ(Apply("tile", {Counting({1, 2})}, {{"repeats", 0}}), "float32[0,2]");
  EXPECT_EQ(Apply("transpose", {none}, {{"order", {1, 0}}}), "float32[2,0]");
}

TEST(TensorOperators, ErrorsNameTheOperatorAndBothValues) {
  const TensorDesc bytes{{2, 3}};
  const TensorDesc floats{{2, 3}, Float32};
  const std::vector<std::pair<OperatorDesc, const char*>> mistakes{
      {Describe("add", {bytes, {{2}}}), "add: uint8[2,3] and uint8[2] cannot be broadcast"},
      {Describe("add", {bytes, floats}), "add: the inputs must have one type, but are uint8[2,3] and float32[2,3]"},
      {Describe("add", {}), "add: it takes 2 inputs, or 1 and 'value', not 0 without"},
      {Describe("add", {bytes, bytes}, {{"value", 1}}), "not 2 and 'value'"},
      {Describe("add", {bytes}, {{"value", {1, 2}}}), "add: 'value' has 2 values, but the input has 3"},
      {Describe("exp", {bytes, bytes}), "exp: it takes 1 input, not 2"},
      {Describe("abs", {{{2}, Int64}}), "abs: the input must be uint8, float16 or float32, not int64[2]"},
      {Describe("not", {floats}), "not: the input must be uint8, not float32[2,3]"},
      {Describe("and", {bytes}, {{"value", 256}}), "and: 'value' must be whole numbers from 0 to 255, not 256"},
      {Describe("clip", {bytes}, {{"min", 2}, {"max", 1}}), "clip: 'min' is 2, which is above 'max', 1"},
      {Describe("softmax", {bytes}), "softmax: the input must be float16 or float32, not uint8[2,3]"},
      {Describe("sort", {bytes}, {{"axis", -3}}), "sort: uint8[2,3] has no axis -3"},
      {Describe("argmax", {{{}}}), "argmax: uint8[] has no axis -1"},
      {Describe("argmax", {{{int64_t{1} << 32}}}), "argmax: the axis of uint8[4294967296] must have at most"},
      {Describe("min_max", {{{0, 3}}}), "min_max: it needs at least 1 element to choose from, but uint8[0,3] has 0"},
      {Describe("split", {bytes}, {{"sizes", {1, 1}}}), "split: 'sizes' add up to 2, but axis 1 of uint8[2,3] has 3"},
      {Describe("split", {{{5000}}}), "split: it makes 1 to 4096 parts, but axis 0 of uint8[5000]"},
      {Describe("merge", {}), "merge: it takes 1 or more inputs, not 0"},
      {Describe("merge", {bytes, floats}), "input 0 is uint8[2,3] and input 1 is float32[2,3]"},
      {Describe("concat", {bytes, {{2}}}, {{"axis", 1}}), "concat: the inputs may differ only along axis 1"},
      {Describe("tile", {bytes}, {{"repeats", {1, 1, 1}}}), "tile: 'repeats' has 3 values, but uint8[2,3] has 2"}};
  for (const auto& mistake : mistakes) EXPECT_ERROR(OpLauncher(mistake.first), InvalidArgument, mistake.second);
}

}  // namespace
}  // namespace MxBase
