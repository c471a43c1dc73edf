// The plain versions judge all others, so they are held to values that are known independently.
#include <gmock/gmock.h>

#include "MxBase/Ops/Color.h"
#include "tests/Ops/Chains.h"

namespace MxBase {
namespace {

using Values = std::vector<double>;

template <typename T = uint8_t>
Tensor Holding(const TensorDesc& desc, const std::vector<T>& values) {
  Tensor tensor = ExactTensor(desc);
  tensor.CopyFromHost(std::as_bytes(std::span(values)));
  return tensor;
}

Values Apply(const Tensor& input, const char* name, Params attributes) {
  return EvaluateReference({input}, {OperatorDesc(name, std::move(attributes))});
}

TEST(Reference, DecodesTheStandardColorBars) {
  using enum ColorMatrix;
  using enum ColorRange;
  struct Bar {
    ColorMatrix matrix;
    ColorRange range;
    Values yuv;
    Values rgb;
  };
  const std::vector<Bar> bars{
      {Bt601, Limited, {16, 128, 128}, {0, 0, 0}},   {Bt601, Limited, {235, 128, 128}, {255, 255, 255}},
      {Bt601, Limited, {81, 90, 240}, {255, 0, 0}},  {Bt601, Limited, {145, 54, 34}, {0, 255, 0}},
      {Bt601, Limited, {41, 240, 110}, {0, 0, 255}}, {Bt601, Limited, {162, 44, 142}, {191, 191, 0}},
      {Bt709, Limited, {63, 102, 240}, {255, 0, 0}}, {Bt709, Limited, {173, 42, 26}, {0, 255, 0}},
      {Bt709, Limited, {32, 240, 118}, {0, 0, 255}}, {Bt709, Limited, {145, 147, 44}, {0, 191, 191}},
      {Bt2020, Limited, {74, 97, 240}, {255, 0, 0}}, {Bt2020, Limited, {164, 47, 25}, {0, 255, 0}},
      {Bt601, Full, {76, 85, 255}, {255, 0, 0}},     {Bt601, Full, {150, 44, 21}, {0, 255, 0}},
      {Bt709, Full, {18, 255, 116}, {0, 0, 255}},    {Bt709, Full, {16, 128, 128}, {16, 16, 16}}};
  for (const Bar& bar : bars) {
    SCOPED_TRACE(Value(bar.yuv).ToString());
    std::vector<Tensor> planes;
    for (const double sample : bar.yuv) planes.push_back(Holding({{1, 1, 1}}, {static_cast<uint8_t>(sample)}));
    const ImageDesc desc{{1, 1}, PixelFormat::I444, bar.matrix, bar.range};
    EXPECT_LE(LargestDifference(EvaluateReference(planes, {ConvertColorDesc(desc, PixelFormat::Rgb)}), bar.rgb), 1);
    const auto yuv = RgbToYuv({bar.rgb[0], bar.rgb[1], bar.rgb[2]}, bar.matrix, bar.range);
    EXPECT_LE(LargestDifference({yuv.begin(), yuv.end()}, bar.yuv), 1);
  }
}

TEST(Reference, GrayStretchesLimitedLumaAndClips) {
  const Tensor yuyv = Holding({{1, 4, 2}}, {0, 9, 16, 9, 126, 9, 250, 9});
  EXPECT_EQ(Apply(yuyv, "convert_color", {{"from", "yuyv"}, {"to", "gray"}}), (Values{0, 0, 128, 255}));
}

TEST(Reference, ResizePutsPixelCentersAtHalves) {
  const Tensor row = Holding({{1, 2, 1}}, {0, 100});
  EXPECT_EQ(Apply(row, "resize", {{"width", 4}, {"height", 1}}), (Values{0, 25, 75, 100}));
  EXPECT_EQ(Apply(row, "resize", {{"width", 4}, {"height", 1}, {"interpolation", "nearest"}}),
            (Values{0, 0, 100, 100}));
}

TEST(Reference, LetterboxRoundsHalvesAsPythonDoes) {
  for (const auto& [rows, scaled] : {std::pair(425, 212), {427, 214}}) {
    const OperatorDesc letterbox("letterbox", {{"width", 320}, {"height", 320}});
    const Plan plan(Device::Current(), ResolveChain({{{rows, 640, 3}}}, {letterbox}));
    EXPECT_NEAR(plan.GetMapping()(BoxAround({640, rows})).Height(), scaled, 1e-3);
  }
}

TEST(Reference, LetterboxPlacesThePicture) {
  const auto placed = [](Params attributes) {
    attributes.Set("width", 416);
    attributes.Set("height", 416);
    const Plan plan(Device::Current(), ResolveChain({{{100, 300, 3}}}, {OperatorDesc("letterbox", attributes)}));
    const Box box = plan.GetMapping()({0, 0, 300, 100});
    return Values{box.x0, box.y0, box.x1, box.y1};
  };
  EXPECT_LT(LargestDifference(placed({}), {0, 138, 416, 277}), 1e-3);
  EXPECT_LT(LargestDifference(placed({{"align", "top_left"}, {"rounding", "down"}}), {0, 0, 416, 138}), 1e-3);
  EXPECT_LT(LargestDifference(placed({{"pixel_aspect", 1.0 / 6}}), {104, 0, 312, 416}), 1e-3);
}

TEST(Reference, NormalizeWorksAlongTheLastAxis) {
  EXPECT_EQ(Apply(Holding({{2, 2}}, {2, 4, 6, 8}), "normalize", {{"divide_by", 2}, {"mean", {1, 3}}, {"std", 0.5}}),
            (Values{0, -2, 4, 2}));
}

TEST(Reference, ConvertRoundsToEvenAndSaturates) {
  const Tensor input = Holding<float>({{6}, DataType::Float32}, {-7, 0.5, 1.5, 1e20F, NAN, -INFINITY});
  EXPECT_EQ(Apply(input, "convert", {{"to", "uint8"}}), (Values{0, 0, 2, 255, 0, 0}));
  EXPECT_EQ(Apply(input, "convert", {{"to", "int32"}}), (Values{-7, 0, 2, INT32_MAX, 0, INT32_MIN}));
  EXPECT_EQ(Apply(input.Slice(0, 0, 3), "convert", {{"to", "float16"}}), (Values{-7, 0.5, 1.5}));
}

TEST(Reference, RearrangesElements) {
  const Tensor picture = Holding({{2, 3, 1}}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(Apply(picture, "rotate", {{"degrees", 90}}), (Values{4, 1, 5, 2, 6, 3}));
  EXPECT_EQ(Apply(picture, "rotate", {{"degrees", -90}}), (Values{3, 6, 2, 5, 1, 4}));
  EXPECT_EQ(Apply(picture, "flip", {{"direction", "vertical"}}), (Values{4, 5, 6, 1, 2, 3}));
  EXPECT_EQ(Apply(picture.Reshape({1, 2, 3}), "transpose", {}), (Values{1, 4, 2, 5, 3, 6}));
}

// Each pixel holds the coordinates of its own center, so the output shows where each of its pixels came from.
TEST(Reference, TheInverseMappingLeadsBackToTheSourcePixel) {
  constexpr int kWidth = 61;
  constexpr int kHeight = 47;
  std::vector<float> centers;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) centers.insert(centers.end(), {x + 0.5F, y + 0.5F});
  }
  const std::vector inputs{Holding({{kHeight, kWidth, 2}, DataType::Float32}, centers)};
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int round = 0; round < 84; ++round) {
    SCOPED_TRACE(round);
    // Only shrinking, because enlarging repeats the edge pixels.
    const Plan plan = PlanFor(
        inputs,
        {OperatorDesc("crop", {{"x", below(20)}, {"y", below(10)}, {"width", 31 + below(10)}, {"height", 31}}),
         OperatorDesc("flip", {{"direction", std::array{"horizontal", "vertical", "both"}[round % 3]}}),
         OperatorDesc(round % 2 == 0 ? "resize" : "letterbox", {{"width", 5 + below(25)}, {"height", 5 + below(25)}}),
         OperatorDesc("rotate", {{"degrees", 90 * (round % 7 - 3)}}),
         OperatorDesc("pad", {{"left", below(4)}, {"top", below(4)}, {"right", below(4)}})});
    const Values output = Evaluate(plan, inputs);
    const Shape& shape = plan.OutputDescs().front().shape;
    const Mapping back = plan.GetMapping().Inverse();
    Values shown;
    Values mapped;
    for (int y = 0; y < shape[0]; ++y) {
      for (int x = 0; x < shape[1]; ++x) {
        const double* pixel = &output[2 * (y * shape[1] + x)];
        if (pixel[0] == 0) continue;
        shown.insert(shown.end(), {pixel[0], pixel[1]});
        mapped.insert(mapped.end(), {back.X(x + 0.5, y + 0.5), back.Y(x + 0.5, y + 0.5)});
      }
    }
    ASSERT_FALSE(shown.empty());
    ASSERT_LT(LargestDifference(shown, mapped), 1e-4);
  }
}

}  // namespace
}  // namespace MxBase
