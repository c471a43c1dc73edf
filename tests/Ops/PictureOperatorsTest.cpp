// What the conformance suite does not show: errors, mappings, bands of rows, and values that OpenCV cannot confirm.
#include <gmock/gmock.h>

#include "MxBase/Core/Error.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "tests/Ops/Cases/Cases.h"
#include "tests/Ops/Chains.h"

namespace MxBase {
namespace {

using enum DataType;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using Values = std::vector<double>;

Tensor Floats(const Shape& shape, const std::vector<float>& values) {
  Tensor tensor = ExactTensor({shape, Float32});
  tensor.CopyFromHost(std::as_bytes(std::span(values)));
  return tensor;
}

TEST(PictureOperators, ErrorsNameTheOperatorAndBothValues) {
  struct Mistake {
    OpCase use;
    const char* expected;
    const char* given;
  };
  const TensorDesc rgb{{4, 6, 3}};
  const TensorDesc gray{{4, 6, 1}};
  const TensorDesc boxes{{2, 4}, Float32};
  const Params crops{{"from", "rgb"}, {"width", 2}, {"height", 2}};
  Params scaledBytes = crops;
  scaledBytes.Set("output_type", "uint8");
  scaledBytes.Set("mean", 1);
  const std::vector<Mistake> mistakes{
      {{"convert_color", {{"from", "rgb"}, {"to", "i420"}}, {{{4, 6, 3}, Float32}}}, "uint8[4,6,3]", "float32[4,6,3]"},
      {{"convert_color", {{"from", "rgb"}, {"to", "yuyv"}}, {{{4, 5, 3}}}}, "even width", "not 5"},
      {{"convert_color", {{"from", "rgb"}, {"to", "bgr"}}, {{{4, 6, 3}, Int32}}}, "float32", "int32[4,6,3]"},
      {{"crop_resize", crops, {rgb, {{2, 5}, Float32}}}, "float32[N,4]", "float32[2,5]"},
      {{"crop_resize", crops, {gray, boxes}}, "uint8[4,6,3]", "uint8[4,6,1]"},
      {{"crop_resize", crops, {rgb, rgb, boxes}}, "takes 1", "not 2"},
      {{"crop_resize", scaledBytes, {rgb, boxes}}, "float32", "not uint8"},
      {{"paste", {}, {rgb, gray}}, "uint8[4,6,3]", "uint8[4,6,1]"},
      {{"paste", {}, {rgb}}, "2 inputs", "not 1"},
      {{"alpha_blend", {}, {rgb, gray, gray}}, "uint8[4,6,3]", "uint8[4,6,1]"},
      {{"alpha_blend", {}, {rgb, rgb, {{4, 6, 1}, Float32}}}, "uint8[4,6,1]", "float32[4,6,1]"},
      {{"mask_blend", {}, {rgb, rgb, {{4, 6}}}}, "[rows,columns,channels]", "uint8[4,6]"},
      {{"box_blur", {{"size", {3, 4}}}, {rgb}}, "odd", "3x4"},
      {{"erode", {}, {{{4, 6, 1}, Int32}}}, "uint8, float16 or float32", "int32[4,6,1]"},
      {{"gaussian_blur", {{"value", {1, 2}}}, {rgb}}, "3 channel", "2 values"},
      {{"warp_affine", {{"transform", {1, 2, 0, 2, 4, 0}}}, {rgb}}, "inverse", "1, 2, 0, 2, 4, 0"},
      {{"warp_perspective", {{"transform", {1, 0, 0, 0, 1, 0}}}, {rgb}}, "9 numbers", "1, 0, 0, 0, 1, 0"}};
  for (const Mistake& mistake : mistakes) {
    EXPECT_THAT([&] { Resolve(mistake.use.Desc()); },
                testing::ThrowsMessage<Error>(
                    AllOf(StartsWith(mistake.use.op + ": "), HasSubstr(mistake.expected), HasSubstr(mistake.given))));
  }
}

// Halving, Pillow's triangle weighs 1, 3, 3, 1; at the edges it weighs what is left.
TEST(PictureOperators, AntialiasedWidensTheFilterAsPillowDoes) {
  const Tensor row = Floats({1, 6, 1}, {0, 7, 0, 56, 0, 14});
  const OperatorDesc resize("resize", {{"width", 3}, {"height", 1}, {"interpolation", "antialiased"}});
  EXPECT_LT(LargestDifference(EvaluateReference({row}, {resize}), {3, 21.875, 14}), 1e-6);
}

TEST(PictureOperators, CropResizeClipsBoxesAndBlanksEmptyOnes) {
  const Tensor picture = ExactTensor({{1, 3, 1}});
  std::ranges::copy(std::array<uint8_t, 3>{10, 20, 30}, picture.Data<uint8_t>());
  const Tensor boxes = Floats({3, 4}, {0.6F, -4, 9, 9, 0, 0, NAN, 1, 3, 0, 5, 1});
  const OperatorDesc crops("crop_resize", {{"from", "gray"}, {"to", "gray"}, {"width", 2}, {"height", 1}, {"mean", 1}});
  EXPECT_EQ(EvaluateReference({picture, boxes}, {crops}), (Values{19, 29, -1, -1, -1, -1}));
}

TEST(PictureOperators, WarpAffineMapsBoxesAtAnyAngle) {
  const auto mapped = [](const Value::Numbers& transform) {
    const OpProblem problem = Resolve(OpCase{"warp_affine", {{"transform", transform}}, {{{4, 6, 1}}}}.Desc());
    const Box box = problem.op->mapping(problem)({0, 0, 2, 1});
    return Values{box.x0, box.y0, box.x1, box.y1};
  };
  EXPECT_EQ(mapped({0, -1, 3, 1, 0, 0}), (Values{3, 0, 4, 2}));
  EXPECT_EQ(mapped({1, -1, 0, 1, 1, 0}), (Values{-0.5, -0.5, 2.5, 2.5}));
  EXPECT_TRUE(Operators().Find("warp_perspective").bendsLines);
}

TEST(PictureOperators, APassRefusesTheModesThatItLacks) {
  const auto refusal = [](const OperatorDesc& op) {
    return FusePixelChain(ResolveChain({{{8, 32, 3}}}, {op})).offer.refusal;
  };
  EXPECT_THAT(refusal(OperatorDesc("resize", {{"width", 9}, {"height", 4}, {"interpolation", "area"}})),
              HasSubstr("not area"));
  EXPECT_THAT(refusal(OperatorDesc("pad", {{"top", 1}, {"border", "wrap"}})), HasSubstr("not wrap"));
  EXPECT_THAT(refusal(OperatorDesc("convert_color", {{"from", "rgb"}, {"to", "nv12"}})), HasSubstr("YUV"));
}

// Each band gets inputs in which all rows but those that it names are spoiled, and must leave other rows alone.
void ExpectBandsMakeTheWhole(const std::shared_ptr<const Kernel>& kernel, const std::vector<Tensor>& inputs,
                             const TensorDesc& output) {
  const Tensor workspace = ExactTensor({{static_cast<int64_t>(kernel->WorkspaceBytes())}});
  const Tensor whole = ExactTensor(output);
  kernel->Run({kernel, inputs, {whole}, workspace});
  const size_t axis = kernel->RowAxis();
  for (int64_t begin = 0; begin < output.shape[axis]; begin += 4) {
    const RowRange band{begin, std::min(begin + 4, output.shape[axis])};
    Command command{kernel, {}, {ExactTensor(output)}, workspace};
    for (size_t i = 0; i < inputs.size(); ++i) {
      const RowRange read = kernel->RowsRead(i, band);
      ASSERT_TRUE(0 <= read.begin && read.begin <= read.end && read.end <= inputs[i].GetShape()[0]);
      std::memcpy(Row<std::byte>(command.inputs.emplace_back(ExactTensor(inputs[i].Desc())), read.begin),
                  Row<std::byte>(inputs[i], read.begin), (read.end - read.begin) * inputs[i].ByteStrides()[0]);
    }
    kernel->RunRows(command, band);
    const Tensor expected = ExactTensor(output);
    const Tensor part = whole.Slice(axis, band.begin, band.end);
    std::vector<std::byte> bytes(part.Desc().ByteSize());
    part.CopyToHost(bytes);
    expected.Slice(axis, band.begin, band.end).CopyFromHost(bytes);
    ASSERT_EQ(std::memcmp(command.outputs[0].Data(), expected.Data(), output.ByteSize()), 0) << "from row " << begin;
  }
}

TEST(PictureOperators, BandsOfRowsMakeTheWhole) {
  std::vector<OpCase> cases;
  AddImageCases({67, 13}, cases);
  std::mt19937 random(1);
  int count = 0;
  for (const OpCase& use : cases) {
    const OpProblem problem = Resolve(use.Desc());
    for (const KernelVariant& variant : problem.op->variants) {
      const auto kernel = variant.prepare(problem).kernel;
      if (!kernel || kernel->GetLocality() != Kernel::Locality::Rows) continue;
      SCOPED_TRACE(use.Label() + " in " + variant.name);
      ExpectBandsMakeTheWhole(kernel, use.MakeInputs(random), problem.outputs[0]);
      ++count;
    }
  }
  EXPECT_GT(count, 100);

  const std::vector<TensorDesc> planes{{{22, 40, 1}}, {{11, 20, 2}}};
  const auto chain = ResolveChain(planes, {OperatorDesc("convert_color", {{"from", "nv12"}, {"to", "rgb"}}),
                                           OperatorDesc("letterbox", {{"width", 32}, {"height", 32}}),
                                           OperatorDesc("normalize"), OperatorDesc("transpose")});
  const Fusion fusion = FusePixelChain(chain);
  ASSERT_EQ(fusion.count, chain.size());
  ExpectBandsMakeTheWhole(fusion.offer.kernel, Noise(planes, random), chain.back().outputs[0]);
}

}  // namespace
}  // namespace MxBase
