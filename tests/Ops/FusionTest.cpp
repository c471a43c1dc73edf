#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "tests/Ops/RandomChains.h"

namespace MxBase {
namespace {

using testing::HasSubstr;

// Two whole levels, and the rounding of float32 on top of them.
constexpr double kMostLevelsOff = 2.001;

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
