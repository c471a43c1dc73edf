#include "MxBase/SingleOp/FusionScope.h"

#include <gtest/gtest.h>

#include <optional>

#include "MxBase/Core/Text.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "tests/Core/ExpectError.h"
#include "tests/Ops/Chains.h"

namespace MxBase {
namespace {

Tensor Apply(Stream& stream, const char* op, const std::vector<Tensor>& inputs, const Params& attributes = {},
             const std::vector<Tensor>& outputs = {}) {
  OperatorDesc desc(op, attributes);
  for (const Tensor& input : inputs) desc.AddInputTensorDesc(input.GetShape(), input.Type());
  return OpLauncher(desc, stream.GetDevice()).Launch(stream, inputs, outputs)[0];
}

std::string PassesOf(const FusionReport& report) {
  std::vector<std::string> passes;
  for (const FusionReport::Pass& pass : report.passes) {
    passes.push_back(Join(pass.operators, "+") +
                     (pass.whyNotFusedWithNext.empty() ? "" : " (" + pass.whyNotFusedWithNext + ")"));
  }
  return Join(passes, "; ");
}

class FusionScopeTest : public testing::Test {
 protected:
  Tensor Brighter(const Tensor& input) { return Apply(stream_, "add", {input}, {{"value", 10}}); }

  std::mt19937 random_{5};
  Device device_ = Device::Open("cpu");
  DeviceScope current_{device_};
  Stream stream_{device_};
  Tensor picture_ = Noise({{{600, 500, 3}}}, random_)[0];
};

TEST_F(FusionScopeTest, GeometryColorAndElementsNeedNoFullSizeIntermediate) {
  const auto work = [&] {
    Tensor x = Apply(stream_, "convert_color", {Brighter(picture_)}, {{"from", "bgr"}, {"to", "rgb"}});
    x = Apply(stream_, "box_blur", {Apply(stream_, "flip", {x})}, {{"size", 3}});
    return Apply(stream_, "resize", {Apply(stream_, "not", {x})}, {{"width", 50}, {"height", 400}});
  };
  FusionScope scope(stream_, "all");
  const Tensor fused = work();
  const FusionReport report = scope.End();
  stream_.Synchronize();
  EXPECT_EQ(report.name, "all");
  EXPECT_EQ(PassesOf(report), "add+convert_color+flip+box_blur+not+resize");
  EXPECT_LT(device_.Statistics().peakBytesInUse, picture_.Desc().ByteSize() / 2);
  const Tensor direct = work();
  stream_.Synchronize();
  EXPECT_TRUE(fused.ToVector<uint8_t>() == direct.ToVector<uint8_t>());
}

TEST_F(FusionScopeTest, AChainOnBytesIsExactThroughFloatsAndOnViews) {
  const Tensor view = picture_.Slice(1, 3, 70);
  const auto gamma = [&] {
    Tensor x =
        Apply(stream_, "divide", {Apply(stream_, "convert", {Brighter(view)}, {{"to", "float32"}})}, {{"value", 255}});
    x = Apply(stream_, "multiply", {Apply(stream_, "pow", {x}, {{"value", 0.45}})}, {{"value", 255}});
    return Apply(stream_, "convert", {x}, {{"to", "uint8"}});
  };
  FusionScope scope(stream_);
  const Tensor fused = gamma();
  EXPECT_EQ(PassesOf(scope.End()), "add+convert+divide+pow+multiply+convert");
  const Tensor direct = gamma();
  stream_.Synchronize();
  EXPECT_TRUE(fused.ToVector<uint8_t>() == direct.ToVector<uint8_t>());
}

TEST_F(FusionScopeTest, SaysWhyItStopped) {
  FusionScope scope(stream_);
  const Tensor kept = Brighter(Brighter(picture_));
  Tensor x = Brighter(kept);
  x = Brighter(Brighter(Apply(stream_, "rotate", {x}, {{"degrees", 90}})));
  stream_.Record();
  x = Brighter(Brighter(x).Slice(0, 0, 5));
  const std::string passes = PassesOf(scope.End());
  for (const char* part : {"add+add (the output of add is kept); add (", "rotate cannot work tile by tile); rotate (",
                           "add+add (an event came between them); add (the output of add is used in parts"}) {
    EXPECT_NE(passes.find(part), std::string::npos) << passes;
  }
}

TEST_F(FusionScopeTest, ScopesNestAndHaveShortNames) {
  EXPECT_ERROR(FusionScope(stream_, std::string(256, 'x')), InvalidArgument, "at most 255 bytes, not 256");
  FusionScope outer(stream_, std::string(255, 'x'));
  Tensor x = Brighter(picture_);
  {
    const FusionScope inner(stream_, "inner");
    x = Brighter(x);
    EXPECT_ERROR(outer.End(), InvalidArgument, "'inner' must end before");
  }
  x = Brighter(x);
  EXPECT_EQ(PassesOf(outer.End()), "add+inner/add+add");
  EXPECT_ERROR(outer.End(), InvalidArgument, "ended already");
}

TEST_F(FusionScopeTest, AFailureInItsDestructorFailsTheStream) {
  Stream stream(Device::Open("cpu", {.poolCapBytes = 1024}));
  const DeviceScope current(stream.GetDevice());
  {
    const FusionScope scope(stream);
    Apply(stream, "not", Noise({picture_.Desc()}, random_));
  }
  EXPECT_ERROR(stream.Synchronize(), OutOfMemory, "cap");
}

// Random graphs, with broadcasting, results that are kept or used twice, and results written over an input.
TEST_F(FusionScopeTest, AnyGraphGivesWhatItGivesUnfused) {
  size_t fusedPasses = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    const Shape shape =
        std::array<Shape, 5>{{{300, 170, 3}, {2, 9001, 3}, {70001}, {1, 3, 130, 131}, {5, 7, 1}}}[seed % 5];
    const auto run = [&](bool fuses) {
      std::mt19937 random(seed);
      std::vector<Tensor> alive = Noise({{shape}, {shape}}, random);
      const Tensor row = Noise({{{shape[shape.Rank() - 1]}}}, random)[0];
      std::optional<FusionScope> scope;
      if (fuses) scope.emplace(stream_);
      for (int step = 0; step < 8; ++step) {
        const Tensor other = alive[random() % alive.size()];
        const std::vector<Tensor> target = random() % 8 == 0 ? std::vector{alive[0]} : std::vector<Tensor>();
        const Tensor last = alive.back();
        if (alive.size() > 2 && random() % 5 != 0) alive.pop_back();
        const unsigned choice = random() % (shape.Rank() == 3 ? 7 : 4);
        if (choice == 0) alive.push_back(Apply(stream_, "xor", {last, other}, {}, target));
        if (choice == 1) alive.push_back(Apply(stream_, "absdiff", {other, last}, {}, target));
        if (choice == 2) alive.push_back(Apply(stream_, "xor", {last, row}, {}, target));
        if (choice == 3) alive.push_back(Apply(stream_, "xor", {last, Brighter(row)}));
        if (choice == 4) alive.push_back(Apply(stream_, "flip", {Brighter(last)}, {{"direction", "vertical"}}, target));
        if (choice == 5) alive.push_back(Apply(stream_, "dilate", {last}, {{"size", 3}}));
        if (choice == 6) alive.push_back(Apply(stream_, "flip", {last}));
      }
      for (const FusionReport::Pass& pass : fuses ? scope->End().passes : std::vector<FusionReport::Pass>())
        fusedPasses += pass.operators.size() > 1 ? 1 : 0;
      stream_.Synchronize();
      std::vector<std::vector<uint8_t>> results;
      results.reserve(alive.size());
      for (const Tensor& tensor : alive) results.push_back(tensor.ToVector<uint8_t>());
      return results;
    };
    ASSERT_TRUE(run(true) == run(false)) << "seed " << seed;
  }
  EXPECT_GT(fusedPasses, 150U);
}

}  // namespace
}  // namespace MxBase
