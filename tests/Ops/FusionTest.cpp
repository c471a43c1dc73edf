#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "tests/Ops/Chains.h"

namespace MxBase {
namespace {

using testing::HasSubstr;

// Two whole levels, and the rounding of float32 on top of them.
constexpr double kMostLevelsOff = 2.001;

struct Problem {
  std::vector<Tensor> inputs;
  Chain chain;
  /// What one level of an 8-bit pixel comes to in the output, at most.
  double level = 1;
};

// The same seed gives the same problems with every standard library.
class ProblemMaker {
 public:
  explicit ProblemMaker(unsigned seed) : random_(seed) {}

  /// Operators in the order of one pass.
  Problem Fusable(PixelFormat format, ColorMatrix matrix, ColorRange range) {
    // From 31 on, even the rows of subsampled planes fill a vector.
    Start({{OneOf({31, 32, 33, 47, 64, 65, 127, 321}), OneOf({1, 2, 3, 9, 16, 23})}, format, matrix, range});
    AddColor();
    if (Sometimes()) AddCrop();
    const bool letterboxed = Sometimes();
    if (letterboxed || Sometimes()) AddScaling(letterboxed);
    if (!letterboxed && Sometimes()) AddPad();
    if (Sometimes()) AddNormalize();
    if (Sometimes()) Add("convert", {{"to", "float32"}});
    if (Sometimes()) Add("transpose", {});
    return problem_;
  }

  /// Operators in any order, on pictures of any width.
  Problem Jumbled() {
    Start({{Between(1, 48), Between(1, 12)}, OneOf({PixelFormat::Gray, PixelFormat::Bgr})});
    for (int left = Between(1, 5); left > 0; --left) {
      const int choice = Between(0, 5);
      if (choice == 0) AddColor();
      if (choice == 1) AddCrop();
      if (choice == 2) AddScaling(Sometimes());
      if (choice == 3) AddPad();
      if (choice == 4) Add("pad", {});
      if (choice == 5) Add("flip", {});
    }
    if (Sometimes()) AddNormalize();
    if (Sometimes()) AddPad();
    if (Sometimes()) Add("transpose", {});
    if (Sometimes()) Add("convert", {{"to", "float32"}});
    return problem_;
  }

 private:
  int Between(int lowest, int highest) { return lowest + static_cast<int>(random_() % (highest - lowest + 1)); }
  bool Sometimes() { return Between(0, 1) == 1; }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  Value::Numbers ForEachChannel(int lowest, int highest) {
    Value::Numbers values(LayoutOf(picture_.format).componentCount);
    for (double& value : values) value = Between(lowest, highest);
    return values;
  }

  void Start(const ImageDesc& source) {
    picture_ = source;
    if (source.format == PixelFormat::Yuyv || source.format == PixelFormat::Uyvy) {
      picture_.size.width += source.size.width % 2;
    }
    problem_ = {Noise(picture_.Planes(), random_)};
  }

  void Add(const char* name, Params attributes) { problem_.chain.emplace_back(name, std::move(attributes)); }

  void AddColor() {
    const PixelFormat target = OneOf({PixelFormat::Gray, PixelFormat::Rgb, PixelFormat::Bgr});
    problem_.chain.push_back(ConvertColorDesc(picture_, target));
    picture_.format = target;
  }

  void AddCrop() {
    const Size size{Between(1, picture_.size.width), Between(1, picture_.size.height)};
    Add("crop", {{"x", Between(0, picture_.size.width - size.width)},
                 {"y", Between(0, picture_.size.height - size.height)},
                 {"width", size.width},
                 {"height", size.height}});
    picture_.size = size;
  }

  void AddScaling(bool letterbox) {
    picture_.size = {OneOf({1, 2, 7, 15, 16, 17, 33, 70, picture_.size.width}),
                     OneOf({1, 5, 12, 31, picture_.size.height})};
    Add(letterbox ? "letterbox" : "resize", {{"width", picture_.size.width},
                                             {"height", picture_.size.height},
                                             {"interpolation", OneOf({"bilinear", "bilinear", "nearest"})}});
    if (!letterbox) return;
    problem_.chain.back().SetAttribute("value", ForEachChannel(-20, 300));
    problem_.chain.back().SetAttribute("align", OneOf({"center", "top_left"}));
  }

  void AddPad() {
    const std::array sides{Between(0, 3), Between(0, 3), Between(0, 3), Between(0, 3)};
    Add("pad", {{"left", sides[0]},
                {"right", sides[1]},
                {"top", sides[2]},
                {"bottom", sides[3]},
                {"value", ForEachChannel(0, 255)}});
    picture_.size.width += sides[0] + sides[1];
    picture_.size.height += sides[2] + sides[3];
  }

  void AddNormalize() {
    const double divisor = OneOf({1, 255});
    const Value::Numbers deviations = ForEachChannel(2, 4);
    Add("normalize", {{"divide_by", divisor}, {"mean", ForEachChannel(-3, 3)}, {"std", deviations}});
    problem_.level = 1 / (divisor * std::ranges::min(deviations));
  }

  std::mt19937 random_;
  ImageDesc picture_;
  Problem problem_;
};

std::string Describe(const Plan& plan) {
  std::string text;
  for (const std::string& line : plan.Report()) text += line + "\n";
  return text;
}

double LevelsOff(const Plan& plan, const Problem& problem) {
  return LargestDifference(Evaluate(plan, problem.inputs), EvaluateReference(problem.inputs, problem.chain)) /
         problem.level;
}

Problem OnNoise(const ImageDesc& source, Chain chain) {
  std::mt19937 random(1);
  return {Noise(source.Planes(), random), std::move(chain)};
}

class FusionOnTarget : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  static void ExpectOneFaithfulPass(const Problem& problem, double mostLevelsOff = kMostLevelsOff) {
    const Plan plan = PlanFor(problem.inputs, problem.chain);
    ASSERT_EQ(plan.Steps().size(), 1U) << Describe(plan);
    ASSERT_NE(plan.Steps().front().variant, "reference") << Describe(plan);
    ASSERT_LE(LevelsOff(plan, problem), mostLevelsOff) << Describe(plan);
  }
};

TEST_P(FusionOnTarget, RandomChainsFuseAndMatchTheReference) {
  unsigned seed = 0;
  for (const std::string& format : PixelFormatNames()) {
    for (const ColorMatrix matrix : {ColorMatrix::Bt601, ColorMatrix::Bt709, ColorMatrix::Bt2020}) {
      for (const ColorRange range : {ColorRange::Limited, ColorRange::Full}) {
        for (int round = 0; round < 10; ++round) {
          const Problem problem = ProblemMaker(++seed).Fusable(PixelFormatNamed(format), matrix, range);
          ASSERT_NO_FATAL_FAILURE(ExpectOneFaithfulPass(problem)) << format << ", seed " << seed;
        }
      }
    }
  }
}

TEST_P(FusionOnTarget, ChainsInAnyOrderMatchTheReference) {
  int fused = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    const Problem problem = ProblemMaker(seed).Jumbled();
    const Plan plan = PlanFor(problem.inputs, problem.chain);
    ASSERT_LE(LevelsOff(plan, problem), kMostLevelsOff) << "seed " << seed << "\n" << Describe(plan);
    fused += plan.Steps().size() < problem.chain.size() ? 1 : 0;
  }
  EXPECT_GT(fused, 100);
}

TEST_P(FusionOnTarget, MovingPixelsLosesNothing) {
  const ImageDesc source{{70, 5}, PixelFormat::Bgr};
  ExpectOneFaithfulPass(OnNoise(source, {OperatorDesc("crop", {{"x", 1}, {"y", 1}, {"width", 69}, {"height", 4}}),
                                         ConvertColorDesc(source, PixelFormat::Rgb),
                                         OperatorDesc("pad", {{"left", 1}, {"value", {1, 2, 3}}})}),
                        0);
}

TEST_P(FusionOnTarget, ReadsTheViewOfALargerPicture) {
  for (const PixelFormat format : {PixelFormat::I420, PixelFormat::Nv12, PixelFormat::Yuyv}) {
    const ImageDesc whole{{80, 20}, format};
    const Image part = Image(whole, OnNoise(whole, {}).inputs).Crop({34, 6, 46, 14});
    ExpectOneFaithfulPass(
        {part.Planes(),
         {ConvertColorDesc(part.Desc(), PixelFormat::Rgb), OperatorDesc("resize", {{"width", 21}, {"height", 19}})}});
  }
}

TEST_P(FusionOnTarget, ABorderOfNoWidthCanComeBeforeMoreChannels) {
  const ImageDesc source{{32, 2}, PixelFormat::Gray};
  ExpectOneFaithfulPass(OnNoise(source, {OperatorDesc("pad"), ConvertColorDesc(source, PixelFormat::Rgb)}), 0);
}

TEST_P(FusionOnTarget, ADetectorsPreprocessingIsOnePass) {
  const ImageDesc source{{1920, 64}, PixelFormat::I420, ColorMatrix::Bt709};
  ExpectOneFaithfulPass(OnNoise(source, {ConvertColorDesc(source, PixelFormat::Bgr),
                                         OperatorDesc("letterbox", {{"width", 416}, {"height", 32}, {"value", 114}}),
                                         OperatorDesc("convert", {{"to", "float32"}}), OperatorDesc("transpose")}));
}

INSTANTIATE_TEST_SUITE_P(Highway, FusionOnTarget, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return std::string(hwy::TargetName(target.param)); });

TEST(Fusion, SaysWhatItLeftOutAndWhy) {
  const OperatorDesc resize("resize", {{"width", 20}, {"height", 4}});
  const auto refusal = [](int width, const Chain& chain) {
    return FusePixelChain(ResolveChain({{{8, width, 3}}}, chain)).offer.refusal;
  };
  EXPECT_THAT(refusal(32, {resize, OperatorDesc("normalize"), OperatorDesc("flip")}), HasSubstr("flip is not among"));
  EXPECT_THAT(refusal(32, {OperatorDesc("normalize"), resize}), HasSubstr("resize comes too late"));
  EXPECT_THAT(refusal(5, {resize, OperatorDesc("normalize")}), HasSubstr("shorter than one vector"));
}

TEST(Fusion, ANamedVariantRunsEachOperatorAlone) {
  const Problem problem = OnNoise({{32, 2}}, {OperatorDesc("normalize"), OperatorDesc("transpose")});
  EXPECT_EQ(Describe(PlanFor(problem.inputs, problem.chain, "reference")),
            "normalize (reference): uint8[2,32,3] -> float32[2,32,3]\n"
            "not fused with the next: a variant of normalize was named\n"
            "transpose (reference): float32[2,32,3] -> float32[3,2,32]\n");
}

}  // namespace
}  // namespace MxBase
