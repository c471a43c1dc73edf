// Whole nets: rewrites, views, bands, the arena, threads and gates.
#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <cstdlib>

#include "MxBase/Model/Graph/Heads.h"
#include "MxBase/Model/Graph/Rewrites.h"
#include "tests/Model/Native/Nets.h"

namespace {
thread_local int allocations = 0;
}

// A sanitizer has to keep its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}
#endif

namespace MxBase::Native {
namespace {

using enum Function::Kind;

Id Doubled(Net& net, Id in) {
  Resize layer;
  for (int64_t i = 0; i < 2 * net.ShapeOf(in)[2]; ++i) layer.y.push_back({i / 2, i / 2});
  for (int64_t i = 0; i < 2 * net.ShapeOf(in)[3]; ++i) layer.x.push_back({i / 2, i / 2});
  return net.Resized(in, layer);
}

Id MaxPooled(Net& net, Id in, int64_t radius) {
  const Slide slide{2 * radius + 1, 1, 1, radius, radius};
  return net.Pooled(in, {slide, slide});
}

Id Phases(Net& net, Id in) {
  const Shape shape = net.ShapeOf(in);
  std::vector<Id> phases;
  for (const int64_t x : {0, 1}) {
    for (const int64_t y : {0, 1})
      phases.push_back(net.Sliced(net.Sliced(in, {2, y, 2}, shape[2] / 2), {3, x, 2}, shape[3] / 2));
  }
  return net.Joined(phases, 1);
}

// One of the blocks that real networks are made of.
Id AnyBlock(NetMaker& maker, Id in) {
  Net& net = maker.net;
  const Shape shape = net.ShapeOf(in);
  const int64_t channels = maker.OneOf({4, 8, 10, 16});
  const bool halves = shape[2] % 2 == 0 && shape[3] % 2 == 0;
  switch (maker.Between(0, halves ? 12 : 9)) {
    case 0:
      return maker.Silu(maker.Conv(in, channels, 3, shape[2] > 12 ? maker.Between(1, 2) : 1));
    case 1:
      return maker.Silu(maker.Conv(maker.Silu(maker.Conv(in, shape[1], maker.OneOf({3, 5}), 1, true)), channels, 1));
    case 2:
      return net.Mapped({Add}, {in, maker.Silu(maker.Conv(maker.Conv(in, channels, 1), shape[1], 3))});
    case 3: {
      const Id both = maker.Conv(in, 2 * channels, 1);
      const Id second = net.Sliced(both, {1, channels}, channels);
      return maker.Conv(net.Joined({net.Sliced(both, {1, 0}, channels), second, maker.Conv(second, channels, 3)}, 1),
                        channels, 1);
    }
    case 4:
      return maker.Conv(net.Joined({in, MaxPooled(net, in, 1), MaxPooled(net, in, 3), in}, 1), channels, 1);
    case 5:
      return net.Mapped(
          {Mul}, {in, net.Mapped({Sigmoid}, {maker.Conv(net.Reduced(in, {0b1100, Reduction::Mean}), shape[1], 1)})});
    case 6: {
      const Id scaled =
          net.Mapped({Mul}, {maker.Conv(in, channels, 1), net.AddConstant({channels, 1, 1}, maker.Noise(channels))});
      const Id x = net.Mapped({maker.OneOf({Add, Sub})}, {scaled, net.AddScalar(0.5F)});
      const Id ramp = net.Mapped({Clamp, 0, 6}, {net.Mapped({Add}, {x, net.AddScalar(3)})});
      if (maker.Between(0, 1) == 0) return net.Mapped({Div}, {net.Mapped({Mul}, {x, ramp}), net.AddScalar(6)});
      return net.Mapped({Mul}, {x, net.Mapped({Mul}, {net.AddScalar(1.0F / 6), ramp})});
    }
    case 7: {
      const Id groups = net.Reshaped(maker.Conv(in, channels, 1), {shape[0], 2, channels / 2, shape[2], shape[3]});
      return net.Reshaped(net.Transposed(groups, {0, 2, 1, 3, 4}), {shape[0], channels, shape[2], shape[3]});
    }
    case 8: {
      const size_t axis = maker.Between(1, 3);
      return net.Sliced(in, {axis, shape[axis] - 1, -1}, shape[axis] - maker.Between(0, shape[axis] > 3 ? 2 : 0));
    }
    case 9:
      return net.Joined({maker.Conv(in, shape[1], 1), net.Sliced(in, {2, 0}, 2)}, 2);
    case 10:
      return maker.Silu(maker.Conv(net.Joined({Doubled(net, maker.Conv(in, channels, 3, 2)), in}, 1), channels, 1));
    case 11:
      return shape[2] > 12 ? maker.Conv(Phases(net, in), channels, 3) : in;
    default:
      return shape[2] > 12 ? maker.Conv(in, channels, 6, 2) : in;
  }
}

NetMaker AnyNet(unsigned seed) {
  NetMaker maker(seed);
  Id last = maker.Picture({maker.Between(1, 2), 3, 2 * maker.Between(8, 14), 2 * maker.Between(8, 26)});
  for (int64_t blocks = maker.Between(2, 4); blocks > 0; --blocks) {
    last = AnyBlock(maker, last);
    if (blocks == 1 || maker.Between(0, 5) == 0) maker.net.outputs.push_back(last);
  }
  return maker;
}

std::shared_ptr<Program> Compile(const Net& net, int64_t cacheBytes = CacheBytes()) {
  return std::make_shared<Program>(net, *KernelSets().front(), false, cacheBytes);
}

std::vector<std::string> KernelsOf(Net& net) {
  Simplify(net);
  std::vector<std::string> names;
  for (const auto program = Compile(net); const auto& layer : program->layers) names.push_back(layer->About().kernel);
  return names;
}

TEST(Program, GivesWhatTheNetSays) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    NetMaker maker = AnyNet(seed);
    const Outputs right = Interpret(maker.net, maker.input);
    Simplify(maker.net);
    Slot slot(Compile(maker.net));
    EXPECT_LT(Gap(RunOn(slot, maker.net, maker.input), right), 1e-4) << "seed " << seed;
  }
}

TEST(Program, BandsAndThreadsChangeNoBit) {
  const WorkerPool pool(3);
  size_t banded = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    NetMaker maker = AnyNet(seed);
    Simplify(maker.net);
    Slot plain(Compile(maker.net, 0));
    const Outputs right = RunOn(plain, maker.net, maker.input);
    const std::shared_ptr<Program> program = Compile(maker.net, maker.OneOf({24, 48, 96, 160}) << 10);
    banded += std::ranges::count_if(program->passes, [](const Pass& pass) { return pass.bands.size() > 1; });
    program->mostThreads = 4;
    Slot slot(program);
    EXPECT_EQ(Gap(RunOn(slot, maker.net, maker.input), right), 0) << "seed " << seed;
    EXPECT_EQ(Gap(RunOn(slot, maker.net, maker.input, {.pool = &pool, .threads = 4}), right), 0) << "seed " << seed;
  }
  EXPECT_GT(banded, 30);
}

TEST(Program, ARunAllocatesNothing) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "allocations are not counted under a sanitizer";
#endif
  for (unsigned seed = 0; seed < 20; ++seed) {
    NetMaker maker = AnyNet(seed);
    const int atStart = allocations;
    Simplify(maker.net);
    Slot slot(Compile(maker.net, 48 << 10));
    Outputs outputs = RunOn(slot, maker.net, maker.input);
    std::vector<float*> starts;
    for (std::vector<float>& output : outputs) starts.push_back(output.data());
    const int before = allocations;
    slot.Run({maker.input.data(), starts});
    EXPECT_EQ(allocations, before);
    EXPECT_GT(before, atStart);
  }
}

TEST(Program, EndingsAndConcatsCostNoPass) {
  NetMaker maker(1);
  Net& net = maker.net;
  const Id both = maker.Silu(maker.Conv(net.Transposed(net.AddInput({1, 6, 6, 8}), {0, 3, 1, 2}), 16, 1));
  const Id second = net.Sliced(both, {1, 8}, 8);
  const Id third = net.Mapped({Add}, {second, maker.Silu(maker.Conv(second, 8, 3, 1, true))});
  const Id joined = net.Joined({net.Sliced(both, {1, 0}, 8), second, third}, 1);
  net.outputs = {net.Mapped({Sigmoid}, {net.Transposed(maker.Conv(joined, 5, 1), {0, 2, 3, 1})})};
  EXPECT_THAT(KernelsOf(net), testing::ElementsAre("pointwise", "depthwise", "pointwise"));
}

TEST(Program, AChainLivesInTwoBuffers) {
  NetMaker maker(1);
  Id last = maker.Picture({1, 16, 8, 8});
  for (int i = 0; i < 10; ++i) last = maker.Conv(last, 16, 1);
  maker.net.outputs = {last};
  EXPECT_EQ(Compile(maker.net)->arenaFloats, 2 * 16 * 8 * 8);
}

// A head on two grids, with a cell's values along axis 1: four for its box and three scores.
Id Head(NetMaker& maker, bool sigmoidFirst) {
  Net& net = maker.net;
  std::vector<Id> grids;
  const int64_t batch = maker.Between(1, 2);
  Id features = maker.Picture({batch, 8, 18, 22});
  for (int level = 0; level < 2; ++level) {
    features = maker.Silu(maker.Conv(features, 8, 3, level + 1));
    const Id boxes = maker.Conv(maker.Silu(maker.Conv(maker.Silu(maker.Conv(features, 8, 3, 1, true)), 16, 3)), 4, 1);
    const Id scores = maker.Conv(maker.Conv(features, 8, 3), 3, 1);
    const Id both = net.Joined({boxes, sigmoidFirst ? net.Mapped({Sigmoid}, {scores}) : scores}, 1);
    grids.push_back(net.Reshaped(both, {batch, 7, CountOf(net.ShapeOf(both)) / 7 / batch}));
  }
  const Id all = net.Joined(grids, 2);
  if (sigmoidFirst) return all;
  return net.Joined({net.Mapped({Mul}, {net.Sliced(all, {1, 0}, 4), net.AddScalar(8)}),
                     net.Mapped({Sigmoid}, {net.Sliced(all, {1, 4}, 3)})},
                    1);
}

TEST(Gates, KeepEveryCellThatPassesAndSkipTheRest) {
  const WorkerPool pool(2);
  int64_t passed = 0;
  int64_t skipped = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    NetMaker maker(seed);
    Net& net = maker.net;
    const Id head = Head(maker, seed % 2 == 0);
    net.outputs = {head};
    Simplify(net);
    Slot plain(Compile(net));
    const std::vector<float> right = RunOn(plain, net, maker.input)[0];
    ASSERT_TRUE(GateHeads(net, {2, 4, 3}));
    const int64_t cells = net.ShapeOf(net.outputs[0])[2];
    const std::shared_ptr<Program> program = Compile(net);
    program->mostThreads = 3;
    Slot slot(program);
    for (const float least : {0.9F, 0.0F, 0.7F, HUGE_VALF}) {
      const std::vector<float> ours =
          RunOn(slot, net, maker.input, {.leastScore = least, .pool = &pool, .threads = 3})[0];
      for (int64_t i = 0; i < std::ssize(right); ++i) {
        const float* cell = &right[i / (7 * cells) * 7 * cells + i % cells];
        const float best = std::max({cell[4 * cells], cell[5 * cells], cell[6 * cells]});
        if (best >= least || i / cells % 7 >= 4) {
          ASSERT_NEAR(ours[i], right[i], 1e-3) << "seed " << seed;
          passed += best >= least && least > 0 ? 1 : 0;
        } else if (best < 0.98 * std::min(least, 1.0F)) {
          ASSERT_EQ(ours[i], 0) << "seed " << seed;
          ++skipped;
        }
      }
    }
  }
  EXPECT_GT(passed, 1000);
  EXPECT_GT(skipped, 1000);
}

TEST(Gates, AreLeftOutWhereTheScoresAreNotAsExpected) {
  const auto gates = [](const Scores& scores, const std::function<Id(Net&, Id)>& finish) {
    NetMaker maker(1);
    const Id output = finish(maker.net, Head(maker, true));
    maker.net.outputs = {output};
    Simplify(maker.net);
    return GateHeads(maker.net, scores);
  };
  const auto asItIs = [](Net&, Id head) { return head; };
  EXPECT_TRUE(gates({2, 4, 3}, asItIs));
  EXPECT_FALSE(gates({2, 4, 2}, asItIs));
  EXPECT_FALSE(gates({2, 0, 4}, asItIs));
  // One more class, from another convolution.
  EXPECT_FALSE(gates({2, 4, 4}, [](Net& net, Id head) {
    return net.Joined({head, net.Mapped({Sigmoid}, {net.Sliced(head, {1, 0}, 1)})}, 1);
  }));
  EXPECT_FALSE(gates({1, 4, 1}, asItIs));
  EXPECT_FALSE(gates({2, 4, 3}, [](Net& net, Id head) { return net.Mapped({Mul}, {head, net.AddScalar(2)}); }));
  EXPECT_FALSE(gates({2, 4, 3}, [](Net& net, Id head) {
    const Id boxes = net.Sliced(head, {1, 0}, 4);
    return net.Joined({net.Mapped({Sub}, {boxes, net.Reduced(boxes, {0b100})}), net.Sliced(head, {1, 4}, 3)}, 1);
  }));
}

}  // namespace
}  // namespace MxBase::Native
