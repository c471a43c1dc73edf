// What a GPU makes of fusion scopes: once with every thread of the kernels run on the host, and once on a real GPU.
#include <gmock/gmock.h>

#include <numeric>

#include "MxBase/Core/Text.h"
#include "MxBase/Ops/SampleFunctions.h"
#include "MxBase/SingleOp/Gpu.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "MxBase/SingleOp/Tuner.h"
#include "tests/Core/ExpectError.h"
#include "tests/Ops/RandomChains.h"
#include "tests/Runtime/EachDevice.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Tensors = std::vector<Tensor>;

// The kernels round where the separate operators do, so they differ only where float32 tips a rounding: in a color,
// and then in a blend of colors.
constexpr double kMostLevelsOff = 1.001;

class GpuFusion : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (GetParam() == "emulated") emulation_.emplace();
    device_ = Device::Current();
    stream_.emplace(*device_);
  }

  Tensors OnDevice(const std::vector<TensorDesc>& descs) {
    Tensors tensors;
    for (const Tensor& noise : Noise(descs, random_)) {
      tensors.emplace_back(noise.Desc(), *device_).CopyFromHost({noise.Data(), noise.Desc().ByteSize()});
    }
    return tensors;
  }

  Tensor Apply(const char* op, const Tensors& inputs, const Params& attributes = {}, const Tensors& outputs = {}) {
    OperatorDesc desc(op, attributes);
    for (const Tensor& input : inputs) desc.AddInputTensorDesc(input.GetShape(), input.Type());
    return OpLauncher(desc, *device_, variant_).Launch(*stream_, inputs, outputs)[0];
  }

  std::vector<double> Values(const Tensor& tensor) {
    stream_->Synchronize();
    std::vector<double> values;
    WithElementType(tensor.Type(), [&]<typename T>(T) {
      for (const T value : tensor.ToVector<T>()) values.push_back(static_cast<double>(value));
    });
    return values;
  }

  /// Runs `work` in a scope, and checks its result against the plain versions'.
  template <typename Work>
  std::vector<std::string> Fused(const Work& work, double tolerance) {
    FusionScope scope(*stream_);
    const Tensor result = work();
    report_ = scope.End();
    const std::vector<double> fused = Values(result);
    variant_ = "reference";
    EXPECT_LE(LargestDifference(fused, Values(work())), tolerance) << Join(report_.Lines(), "\n");
    variant_.clear();
    std::vector<std::string> passes;
    for (const FusionReport::Pass& pass : report_.passes)
      passes.push_back(Join(pass.operators, "+") + (pass.whyOnCpu.empty() ? " " + pass.variant : " on the CPU"));
    return passes;
  }

  std::optional<GpuEmulation> emulation_;
  std::optional<Device> device_;
  std::optional<Stream> stream_;
  std::mt19937 random_{3};
  std::string variant_;
  FusionReport report_;
};

TEST_P(GpuFusion, RandomChainsAreOneKernelAndMatchTheReference) {
  unsigned seed = 0;
  for (const std::string& format : PixelFormatNames()) {
    for (const ColorMatrix matrix : {ColorMatrix::Bt601, ColorMatrix::Bt709, ColorMatrix::Bt2020}) {
      for (int round = 0; round < 16; ++round) {
        const ColorRange range = round % 2 == 0 ? ColorRange::Limited : ColorRange::Full;
        Problem problem = ProblemMaker(++seed).Fusable(PixelFormatNamed(format), matrix, range);
        for (OperatorDesc& op : problem.chain) {
          if (round >= 10 && op.Attributes().Has("interpolation"))
            op.SetAttribute("interpolation", round >= 13 ? "area" : "antialiased");
        }
        const Plan plan = PlanFor(problem.inputs, problem.chain);
        ASSERT_EQ(plan.Steps().size(), 1U) << Describe(plan);
        ASSERT_EQ(plan.Steps().front().variant, "cuda") << Describe(plan);
        ASSERT_LE(LevelsOff(plan, problem), kMostLevelsOff) << "seed " << seed << "\n" << Describe(plan);
      }
    }
  }
}

TEST_P(GpuFusion, ChainsInAnyOrderStayOnTheGpu) {
  int fused = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    const Problem problem = ProblemMaker(seed).Jumbled();
    const Plan plan = PlanFor(problem.inputs, problem.chain);
    for (const FusionReport::Pass& pass : plan.Steps()) ASSERT_EQ(pass.variant, "cuda") << Describe(plan);
    ASSERT_LE(LevelsOff(plan, problem), 2.001) << "seed " << seed << "\n" << Describe(plan);
    fused += plan.Steps().size() < problem.chain.size() ? 1 : 0;
  }
  EXPECT_GT(fused, 100);
}

TEST_P(GpuFusion, LikePicturesShareALaunch) {
  constexpr int64_t kPictures = 35;
  const Tensors whole = OnDevice({{{kPictures * 20, 90, 1}}, {{kPictures * 10, 45, 2}}});
  const auto batch = [&] {
    Tensor all({{kPictures, 3, 37, 70}, DataType::Float32}, *device_);
    for (int64_t i = 0; i < kPictures; ++i) {
      const Tensors planes{whole[0].Slice(0, 20 * i, 20 * i + 20).Slice(1, 2, 88),
                           whole[1].Slice(0, 10 * i, 10 * i + 10).Slice(1, 1, 44)};
      Tensor x = Apply("convert_color", planes, {{"from", "nv12"}, {"to", "bgr"}});
      x = Apply("letterbox", {x}, {{"width", 70}, {"height", 37}, {"value", {1, 2, 3}}});
      Apply("transpose", {Apply("normalize", {x}, {{"mean", {4, 5, 6}}})}, {},
            {all.Slice(0, i, i + 1).Reshape({3, 37, 70})});
    }
    return all;
  };
  ASSERT_EQ(Fused(batch, kMostLevelsOff).size(), 2U);
  EXPECT_EQ(report_.Lines()[0],
            "convert_color + letterbox + normalize + transpose (fused, cuda, 32 pictures at once): "
            "uint8[20,86,1] uint8[10,43,2] -> float32[3,37,70]");
  EXPECT_EQ(report_.passes[1].pictures, 3U);
}

TEST_P(GpuFusion, APictureThatReadsAnotherGetsItsOwnLaunch) {
  const Tensor picture = OnDevice({{{40, 70, 3}}})[0];
  const auto shifted = [&](const Tensor& input, int left) {
    return Apply("pad", {Apply("crop", {input}, {{"width", 69}, {"height", 40}})},
                 {{"left", left}, {"right", 1 - left}});
  };
  Tensor kept;
  EXPECT_EQ(Fused([&] { return shifted(kept = shifted(picture, 1), 1); }, 0).size(), 2U);
  const auto unlike = [&] {
    kept = shifted(picture, 1);
    return shifted(picture, 0);
  };
  EXPECT_EQ(Fused(unlike, 0).size(), 2U);
}

TEST_P(GpuFusion, CropsWithColorAndNormalizationAreOneKernel) {
  const Tensors planes = OnDevice(ImageDesc{{150, 90}, PixelFormat::I420}.Planes());
  const std::array<float, 16> corners{0, 0, 150, 90, 10.4F, 3, 31, 88, 9, 9, 9, 9, 140, -5, 400, 7};
  const Tensor boxes({{4, 4}, DataType::Float32}, *device_);
  boxes.CopyFromHost(std::as_bytes(std::span(corners)));
  for (const char* interpolation : {"bilinear", "nearest", "area", "antialiased"}) {
    const auto crops = [&] {
      Tensor x = Apply("convert_color", planes, {{"from", "i420"}, {"to", "rgb"}});
      x = Apply("crop_resize", {x, boxes},
                {{"from", "rgb"},
                 {"to", "bgr"},
                 {"width", 67},
                 {"height", 35},
                 {"layout", "nhwc"},
                 {"output_type", "uint8"},
                 {"fit", "letterbox"},
                 {"value", {1, 20, 200}},
                 {"interpolation", interpolation}});
      x = Apply("normalize", {x}, {{"mean", {100, 110, 120}}, {"std", {1, 2, 3}}});
      return Apply("transpose", {x}, {{"order", {0, 3, 1, 2}}});
    };
    EXPECT_THAT(Fused(crops, kMostLevelsOff), ElementsAre("convert_color+crop_resize+normalize+transpose cuda"));
  }
  // Gray from clipped colors is not the picture's luma.
  const auto gray = [&] {
    return Apply("crop_resize", {Apply("convert_color", planes, {{"from", "i420"}, {"to", "rgb"}}), boxes},
                 {{"from", "rgb"}, {"to", "gray"}, {"width", 9}, {"height", 9}});
  };
  EXPECT_THAT(Fused(gray, 2), ElementsAre("convert_color cuda", "crop_resize cuda"));
}

TEST_P(GpuFusion, AChainThroughEveryTypeIsOneExactKernel) {
  const Tensors pictures = OnDevice({{{33, 70, 3}}, {{33, 1, 1}}});
  const auto work = [&] {
    Tensor x = Apply("convert", {Apply("add", {pictures[0].Slice(1, 3, 68)}, {{"value", 9}})}, {{"to", "float16"}});
    x = Apply("divide", {x}, {{"value", {3, 7, 11}}});
    x = Apply("absdiff", {Apply("square", {x}), x});
    x = Apply("multiply", {x, Apply("convert", {pictures[1]}, {{"to", "float16"}})});
    return Apply("convert", {Apply("sqrt", {Apply("convert", {x}, {{"to", "float32"}})})}, {{"to", "uint8"}});
  };
  EXPECT_THAT(Fused(work, 0),
              ElementsAre("add+convert+divide+square+absdiff+convert+multiply+convert+sqrt+convert cuda"));
}

// With broadcasting, results that are kept or used twice, results written over an input, and the CPU between kernels.
TEST_P(GpuFusion, AnyGraphGivesWhatThePlainVersionsDo) {
  size_t fusedPasses = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    const Shape shape = std::array<Shape, 5>{{{30, 67, 3}, {2, 901, 3}, {7001}, {1, 3, 13, 131}, {5, 7, 1}}}[seed % 5];
    const auto run = [&](bool fuses) {
      random_.seed(seed);
      variant_ = fuses ? "" : "reference";
      Tensors alive = OnDevice({{shape}, {shape}});
      const Tensor row = OnDevice({{{shape[shape.Rank() - 1]}}})[0];
      FusionScope scope(*stream_);
      for (int step = 0; step < 12; ++step) {
        const Tensor other = alive[random_() % alive.size()];
        const Tensors target = random_() % 8 == 0 ? Tensors{alive[0]} : Tensors();
        const Tensor last = alive.back();
        if (alive.size() > 2 && random_() % 5 != 0) alive.pop_back();
        if (alive.size() > 2 && random_() % 3 == 0) alive.pop_back();
        const unsigned choice = random_() % (shape.Rank() == 3 ? 8 : 5);
        if (choice == 0) alive.push_back(Apply("xor", {last, other}, {}, target));
        if (choice == 1) alive.push_back(Apply("absdiff", {other, last}, {}, target));
        if (choice == 2) alive.push_back(Apply("xor", {last, row}, {}, target));
        if (choice == 3) alive.push_back(Apply("xor", {last, Apply("add", {row}, {{"value", 10}})}));
        if (choice == 4) alive.push_back(Apply("multiply", {last}, {{"value", 0.7}}));
        if (choice == 5) alive.push_back(Apply("flip", {Apply("not", {last})}, {{"direction", "vertical"}}, target));
        if (choice == 6) alive.push_back(Apply("dilate", {last}, {{"size", 3}}));
        if (choice == 7) alive.push_back(Apply("erode", {Apply("dilate", {last})}));
      }
      for (const FusionReport::Pass& pass : scope.End().passes) fusedPasses += pass.operators.size() > 1 ? 1 : 0;
      std::vector<std::vector<double>> results;
      for (const Tensor& tensor : alive) results.push_back(Values(tensor));
      return results;
    };
    ASSERT_TRUE(run(true) == run(false)) << "seed " << seed;
  }
  EXPECT_GT(fusedPasses, 300U);
}

TEST_P(GpuFusion, AChainPastAKernelsLimitsIsSplit) {
  const Tensors inputs = OnDevice({{{50, 30}}, {{50, 30}}});
  const auto repeated = [&](int count, const auto& step) {
    return [&, count, step] {
      Tensor x = inputs[0];
      for (int i = 0; i < count; ++i) x = step(x);
      return x;
    };
  };
  EXPECT_EQ(Fused(repeated(41, [&](const Tensor& x) { return Apply("not", {x}); }), 0).size(), 2U);
  EXPECT_EQ(Fused(repeated(9, [&](const Tensor& x) { return Apply("xor", {x, inputs[1]}); }), 0).size(), 2U);
  EXPECT_EQ(report_.passes[0].whyNotFusedWithNext, "a kernel reads at most 8 tensors");
}

TEST_P(GpuFusion, TheReportSaysWhatRunsOnTheCpu) {
  const Tensor picture = OnDevice({{{700, 64, 3}}})[0];
  const auto work = [&] {
    Tensor x = Apply("not", {Apply("add", {picture}, {{"value", 10}})});
    x = Apply("box_blur", {Apply("box_blur", {x}, {{"size", 3}})}, {{"size", 3}});
    return Apply("not", {Apply("flip", {x})});
  };
  EXPECT_THAT(Fused(work, 2), ElementsAre("add+not cuda", "box_blur+box_blur on the CPU", "flip cuda", "not cuda"));
  const std::string text = Join(report_.Lines(), "\n");
  EXPECT_THAT(text, HasSubstr("not fused with the next: box_blur runs on the CPU\n"
                              "box_blur + box_blur (fused, tiles, on the CPU)"));
  EXPECT_THAT(text, HasSubstr("not on the GPU: box_blur has no CUDA kernel"));
}

TEST_P(GpuFusion, AProblemThatAKernelRefusesRunsOnTheCpu) {
  const Tensor deep = OnDevice({{{2, 3, 300}}})[0];
  Value::Numbers values(300);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_THAT(Fused([&] { return Apply("add", {deep}, {{"value", values}}); }, 0), ElementsAre("add on the CPU"));
  EXPECT_EQ(report_.passes[0].whyOnCpu, "a kernel holds at most 256 values for channels");
  const auto padded = [&](const Value& value) {
    return [&, value] { return Apply("pad", {deep}, {{"top", 1}, {"value", value}}); };
  };
  EXPECT_THAT(Fused(padded(values), 0), ElementsAre("pad on the CPU"));
  EXPECT_THAT(Fused(padded(7), 0), ElementsAre("pad cuda"));
}

TEST_P(GpuFusion, WideIntegersKeepEveryBit) {
  const Tensors wide = OnDevice({{{9, 11, 2}, DataType::Int32}, {{9, 11, 2}, DataType::Int64}});
  const auto moved = [&] {
    const Tensor x = Apply("pad", {wide[0]}, {{"left", 2}, {"value", 16777217}});
    return Apply("convert", {Apply("rotate", {x}, {{"degrees", 90}})}, {{"to", "int64"}});
  };
  EXPECT_THAT(Fused(moved, 0), ElementsAre("pad cuda", "rotate cuda", "convert cuda"));
  EXPECT_THAT(Fused([&] { return Apply("convert", {wide[1]}, {{"to", "int32"}}); }, 0), ElementsAre("convert cuda"));
}

TEST_P(GpuFusion, TheLongestSidesOverflowNothing) {
  for (const char* interpolation : {"bilinear", "nearest", "area", "antialiased"}) {
    for (const auto& [from, to] : {std::pair{16384, 16383}, {16384, 1}, {3, 16384}}) {
      for (const Tensor& picture : OnDevice({{{1, from, 1}}, {{from, 1, 2}}})) {
        const Params size{{"width", picture.GetShape()[0] == 1 ? to : 1},
                          {"height", picture.GetShape()[0] == 1 ? 1 : to},
                          {"interpolation", interpolation}};
        EXPECT_THAT(Fused([&] { return Apply("resize", {picture}, size); }, 1), ElementsAre("resize cuda"));
      }
    }
  }
}

TEST_P(GpuFusion, TheTunerSaysWhichVariantsRanOnTheCpu) {
  const Scratch scratch;
  setenv("XDG_CACHE_HOME", std::filesystem::current_path().c_str(), 1);
  OperatorDesc desc("add", {{"value", 3}});
  std::vector<std::string> trials;
  for (const Tuning::Trial& trial : Tune(desc.AddInputTensorDesc({19, 23, 3}, DataType::UInt8), *device_, 3).trials)
    trials.push_back(trial.variant + trial.whySkipped + (trial.onCpu ? " on the CPU" : ""));
  unsetenv("XDG_CACHE_HOME");
  EXPECT_THAT(trials, ElementsAre("cuda", "vector on the CPU", "reference on the CPU"));
}

INSTANTIATE_TEST_SUITE_P(Kernels, GpuFusion, testing::Values("emulated", "cuda"),
                         [](const auto& test) { return test.param; });

TEST(GpuVariant, IsAClearErrorOnTheCpu) {
  OperatorDesc desc("not");
  desc.AddInputTensorDesc({4}, DataType::UInt8);
  EXPECT_ERROR(OpLauncher(desc, Device::Default(), "cuda"), Unsupported, "the variant 'cuda' needs a GPU");
}

// The references share these whole numbers with the kernels, so here they meet the filters' definitions.
TEST(Footprint, HasTheWeightsOfABoxOrATriangle) {
  for (const int length : {1, 2, 7, 48, 1080, 16384}) {
    for (const int count : {1, 3, 7, 50, 16383}) {
      const double scale = static_cast<double>(length) / count;
      for (const int i : {0, count / 3, count - 1}) {
        for (const Interpolation way : {Interpolation::Bilinear, Interpolation::Area, Interpolation::Antialiased}) {
          const double reach = way == Interpolation::Bilinear ? 1 : std::max(scale, 1.0);
          std::vector<double> expected(length);
          for (int at = 0; at < length; ++at) {
            expected[at] = std::max(0.0, way == Interpolation::Area
                                             ? std::min(at + 1.0, (i + 1) * scale) - std::max(at + 0.0, i * scale)
                                             : 1 - std::abs(at + 0.5 - (i + 0.5) * scale) / reach);
          }
          const double total = std::accumulate(expected.begin(), expected.end(), 0.0);
          for (double& weight : expected) weight /= total;
          const Footprint under(length, count, i, way);
          std::vector<double> found(length);
          for (int at = under.first; at <= under.last; ++at) found.at(at) = under.Share<double>(at);
          ASSERT_LT(LargestDifference(found, expected), 1e-9) << length << " to " << count << ", output " << i;
          ASSERT_GT(std::min(under.Weight(under.first), under.Weight(under.last)), 0);
        }
      }
    }
  }
}

}  // namespace
}  // namespace MxBase
