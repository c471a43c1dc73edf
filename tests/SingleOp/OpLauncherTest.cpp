#include "MxBase/SingleOp/OpLauncher.h"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/Core/ExpectError.h"

namespace MxBase {
namespace {

using Bytes = std::vector<uint8_t>;

OperatorDesc On(const Shape& shape, const char* name, Params attributes = {}) {
  return OperatorDesc(name, std::move(attributes)).AddInputTensorDesc(shape, DataType::UInt8);
}

Tensor Counting(const Shape& shape) {
  Tensor tensor({shape});
  std::iota(tensor.Data<uint8_t>(), tensor.Data<uint8_t>() + tensor.Desc().ElementCount(), uint8_t{0});
  return tensor;
}

TEST(OperatorDesc, ReportsSizesAndChecksWhatIsBound) {
  OperatorDesc desc = On({2, 4, 3}, "normalize").AddOutputTensorDesc({2, 4, 3}, DataType::Float32);
  EXPECT_EQ(desc.InputSize(0), 24U);
  EXPECT_EQ(desc.OutputSize(0), 96U);
  EXPECT_ERROR(desc.InputSize(1), InvalidArgument, "normalize: there is no input 1");
  EXPECT_ERROR(desc.BindOutput(1, Tensor()), InvalidArgument, "normalize: there is no output 1");
  EXPECT_ERROR(desc.BindHostInput(0, std::vector<std::byte>(23)), InvalidArgument, "takes 24 bytes, not 23");
}

TEST(OpLauncher, TakesTheSizeFromAttributesOrFromTheOutput) {
  const std::vector<TensorDesc> expected{{{4, 6, 3}}};
  EXPECT_TRUE(OpLauncher(On({9, 9, 3}, "resize", {{"width", 6}, {"height", 4}})).OutputDescs() == expected);
  EXPECT_TRUE(OpLauncher(On({9, 9, 3}, "resize").AddOutputTensorDesc({4, 6, 3}, DataType::UInt8)).OutputDescs() ==
              expected);
}

TEST(OpLauncher, PicksTheFirstVariantThatCanDoTheProblem) {
  const Params size{{"width", 8}, {"height", 8}};
  const OpLauncher fast(On({32, 32, 1}, "resize", size));
  EXPECT_EQ(fast.Variant(), "simd");
  EXPECT_GT(fast.WorkspaceBytes(), 0U);
  const OperatorDesc fiveChannels = On({32, 32, 5}, "resize", size);
  EXPECT_EQ(OpLauncher(fiveChannels).Variant(), "separable");
  EXPECT_ERROR(OpLauncher(fiveChannels, Device::Current(), "simd"), Unsupported, "resize: variant 'simd' refuses");
  EXPECT_ERROR(OpLauncher(fiveChannels, Device::Current(), "magic"), NotFound, "no variant 'magic'");
}

TEST(OpLauncher, ATensorPastThePictureLimitsIsStillATensor) {
  EXPECT_EQ(OpLauncher(On({20'000, 16, 3}, "normalize")).Variant(), "vector");
  EXPECT_EQ(OpLauncher(On({1, (int64_t{1} << 32) + 16, 1}, "transpose")).Variant(), "vector");
}

TEST(OpLauncher, CopiesHostInputsWhenTheyAreBoundAndFillsBoundOutputs) {
  Bytes pixels{1, 2, 3, 4};
  const Tensor output({{2, 2, 1}});
  OperatorDesc desc = On({2, 2, 1}, "flip").AddOutputTensorDesc({2, 2, 1}, DataType::UInt8);
  desc.BindHostInput(0, std::as_bytes(std::span(pixels))).BindOutput(0, output);
  pixels.assign(4, 0);
  Stream stream;
  EXPECT_EQ(OpLauncher(desc).Launch(stream, desc).at(0).Data(), output.Data());
  stream.Synchronize();
  EXPECT_EQ(output.ToVector<uint8_t>(), (Bytes{2, 1, 4, 3}));
}

TEST(OpLauncher, BorrowsDeviceInputsAndAllocatesUnboundOutputsAtEachLaunch) {
  const Tensor input = Counting({1, 2, 1});
  const OperatorDesc desc = On({1, 2, 1}, "flip").AddOutputTensorDesc({1, 2, 1}, DataType::UInt8).BindInput(0, input);
  const OpLauncher flip(desc);
  Stream stream;
  const Tensor first = flip.Launch(stream, desc).at(0);
  stream.Fill(input, 7);
  const Tensor second = flip.Launch(stream, desc).at(0);
  stream.Synchronize();
  EXPECT_EQ(first.ToVector<uint8_t>(), (Bytes{1, 0}));
  EXPECT_EQ(second.ToVector<uint8_t>(), (Bytes{7, 7}));
}

TEST(OpLauncher, ReadsAndWritesViewsWithoutTouchingTheirSurroundings) {
  for (const char* variant : {"simd", "reference"}) {
    // With two channels, the views have gaps inside their rows as well as between them.
    for (const int64_t channels : {1, 2}) {
      const auto view = [](const Tensor& whole) { return whole.Slice(0, 1, 3).Slice(1, 2, 19).Slice(2, 0, 1); };
      const Tensor input = view(Counting({4, 20, channels}));
      const Tensor canvas({{4, 20, channels}, DataType::Float32}, Device::Current(), {.zeroed = true});
      Stream stream;
      OpLauncher(On({2, 17, 1}, "convert", {{"to", "float32"}}), Device::Current(), variant)
          .Launch(stream, {input}, {view(canvas)});
      stream.Synchronize();
      const Bytes pixels = input.ToVector<uint8_t>();
      EXPECT_EQ(view(canvas).ToVector<float>(), std::vector<float>(pixels.begin(), pixels.end())) << variant;
      EXPECT_EQ(std::ranges::count(canvas.ToVector<float>(), 0.0F), 4 * 20 * channels - 2 * 17) << variant;
    }
  }
}

TEST(OpLauncher, TakesScalarsAndEmptyTensors) {
  Stream stream;
  const Tensor scalar = OpLauncher(On({}, "normalize", {{"mean", 2}})).Launch(stream, {Counting({})}).at(0);
  const Tensor empty = OpLauncher(On({0, 5, 3}, "transpose")).Launch(stream, {Counting({0, 5, 3})}).at(0);
  stream.Synchronize();
  EXPECT_EQ(scalar.ToVector<float>(), std::vector{-2.0F});
  EXPECT_EQ(ToString(empty.Desc()), "uint8[3,0,5]");
}

TEST(OpLauncher, AllocatesNothingAfterTheFirstLaunch) {
  const DeviceScope scope(Device::Open("cpu", {.workers = 1}));
  const OpLauncher resize(On({32, 32, 3}, "resize", {{"width", 20}, {"height", 10}}));
  const Tensor input = Counting({32, 32, 3});
  Stream stream;
  const auto allocationsAfterALaunch = [&] {
    resize.Launch(stream, {input});
    stream.Synchronize();
    return Device::Current().Statistics().allocations;
  };
  const size_t warm = allocationsAfterALaunch();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(allocationsAfterALaunch(), warm);
}

TEST(OpLauncher, NamesTheOperatorAndTheMistakeInADescription) {
  const Shape picture{8, 8, 3};
  EXPECT_ERROR(OpLauncher(On(picture, "resise")), NotFound, "did you mean 'resize'?");
  EXPECT_ERROR(OpLauncher(On(picture, "resize", {{"widht", 4}})), InvalidArgument, "resize: unknown attribute 'widht'");
  EXPECT_ERROR(OpLauncher(On(picture, "resize", {{"width", 4}})), InvalidArgument, "both 'width' and 'height'");
  EXPECT_ERROR(OpLauncher(On(picture, "crop", {{"x", 5}, {"width", 4}, {"height", 4}})), InvalidArgument,
               "crop: 4x4 at 5,0 reaches outside the picture of 8x8");
  EXPECT_ERROR(OpLauncher(On(picture, "pad", {{"value", {1, 2}}})), InvalidArgument, "pad: 'value' has 2 values");
  EXPECT_ERROR(OpLauncher(On(picture, "pad", {{"left", 16384}})), InvalidArgument, "outside the limits");
  EXPECT_ERROR(OpLauncher(On(picture, "normalize", {{"std", 0}})), InvalidArgument, "'std' cannot be 0");
  EXPECT_ERROR(OpLauncher(On(picture, "rotate", {{"degrees", 45}})), InvalidArgument, "multiple of 90, not 45");
  EXPECT_ERROR(OpLauncher(On(picture, "transpose", {{"order", {0, 0, 1}}})), InvalidArgument, "each axis");
  EXPECT_ERROR(OpLauncher(On(picture, "convert_color", {{"from", "i420"}, {"to", "rgb"}})), InvalidArgument,
               "i420 takes 3 input(s)");
  EXPECT_ERROR(OpLauncher(On({8, 8}, "flip")), InvalidArgument, "[rows,columns,channels]");
  EXPECT_ERROR(OpLauncher(OperatorDesc("flip")), InvalidArgument, "flip: it takes 1 input, not 0");
  EXPECT_ERROR(OpLauncher(On(picture, "flip").AddOutputTensorDesc(picture, DataType::Int32)), InvalidArgument,
               "output 0 would be uint8[8,8,3], but is described as int32[8,8,3]");
}

TEST(OpLauncher, RefusesALaunchThatDoesNotMatchAndLeavesTheStreamUsable) {
  const OperatorDesc desc = On({2, 2, 1}, "flip");
  const OpLauncher flip(desc);
  const Tensor input = Counting({2, 2, 1});
  const Tensor wider = Counting({2, 3, 1});
  Stream stream;
  Stream foreign(Device::Open("cpu", {.workers = 1}));
  EXPECT_ERROR(flip.Launch(stream, desc), InvalidArgument, "flip: no data is bound to input 0");
  EXPECT_ERROR(flip.Launch(stream, {input, input}), InvalidArgument, "it takes 1 input(s), not 2");
  EXPECT_ERROR(flip.Launch(stream, {wider}), InvalidArgument, "input 0 is uint8[2,3,1], but it was prepared for");
  EXPECT_ERROR(flip.Launch(stream, {input}, {wider}), InvalidArgument, "output 0 is uint8[2,3,1]");
  EXPECT_ERROR(flip.Launch(foreign, {input}), InvalidArgument, "the stream is on another device");
  EXPECT_ERROR(flip.Launch(stream, {Tensor(input.Desc(), foreign.GetDevice())}), InvalidArgument,
               "input 0 is on another device");
  EXPECT_NO_THROW(stream.Synchronize());
}

}  // namespace
}  // namespace MxBase
