// Each kernel against its plain version, on awkward sizes and on every target.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "MxBase/Model/Graph/Rewrites.h"
#include "tests/Core/ExpectError.h"
#include "tests/Model/Native/Nets.h"

namespace MxBase::Native {
namespace {

using testing::Contains;
using testing::IsSupersetOf;

// Gives the names of the kernels that ran.
std::set<std::string> ExpectLikeReference(unsigned seeds, const std::function<Id(NetMaker&)>& make,
                                          double tolerance = 2e-5) {
  std::set<std::string> used;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    NetMaker maker(seed);
    const Id output = make(maker);
    maker.net.outputs = {output};
    const Outputs right = Interpret(maker.net, maker.input);
    Simplify(maker.net);
    for (const KernelSet* kernels : TestedKernels()) {
      for (const bool bf16 : {false, true}) {
        if (bf16 && kernels->pair == nullptr) continue;
        const auto program = std::make_shared<const Program>(maker.net, *kernels, bf16);
        bool rounds = false;
        for (const auto& layer : program->layers) rounds |= used.insert(layer->About().kernel).first->ends_with("bf16");
        if (bf16 && !rounds) continue;
        Slot slot(program);
        EXPECT_LT(Gap(RunOn(slot, maker.net, maker.input), right), bf16 ? 0.03 : tolerance)
            << "seed " << seed << " on " << kernels->name << (bf16 ? " in bf16" : "");
      }
    }
  }
  return used;
}

// With any activation, and perhaps an addend before or after it.
Id WithEnding(NetMaker& maker, Id in, Id convolved) {
  Net& net = maker.net;
  const int64_t order = maker.Between(0, 2);
  const auto add = [&](Id sum) {
    const Shape shape = net.ShapeOf(sum);
    const Id addend = shape == net.ShapeOf(in) ? in : net.AddConstant(shape, maker.Noise(CountOf(shape)));
    return net.Mapped({Function::Add}, {sum, addend});
  };
  const Id activated = net.Mapped(maker.AnyActivation(), {order == 1 ? add(convolved) : convolved});
  return order == 2 ? add(activated) : activated;
}

Shape AnyShape(NetMaker& maker) {
  Shape shape;
  for (int64_t axes = maker.Between(1, 4); axes > 0; --axes) shape.Append(maker.OneOf({1, 2, 3, 5}));
  shape[maker.Between(0, static_cast<int64_t>(shape.Rank()) - 1)] = maker.AwkwardChannels();
  return shape;
}

// The input, seen with its axes shuffled.
Id AnyTensor(NetMaker& maker, const Shape& shape) {
  Shape order;
  while (order.Rank() < shape.Rank()) {
    order.Append(static_cast<int64_t>(order.Rank()));
    std::swap(order[order.Rank() - 1], order[maker.Between(0, order[order.Rank() - 1])]);
  }
  maker.input = *maker.Noise(CountOf(shape), 4);
  return maker.net.Transposed(maker.net.AddInput(Permuted(shape, order)), InverseOf(order));
}

size_t AnyAxis(NetMaker& maker, const Shape& shape) {
  return maker.Between(0, static_cast<int64_t>(shape.Rank()) - 1);
}

TEST(LayerKernels, TheInstructionsCanBeChosenByName) {
  for (const KernelSet* kernels : KernelSets()) {
    setenv("MXBASE_INSTRUCTIONS", kernels->name, 1);
    EXPECT_EQ(&ChosenKernels(), kernels);
    std::printf("This CPU has %s.\n", kernels->name);
  }
  setenv("MXBASE_INSTRUCTIONS", "mmx", 1);
  EXPECT_ERROR(ChosenKernels(), InvalidArgument, "is 'mmx', but this CPU has only");
  unsetenv("MXBASE_INSTRUCTIONS");
  EXPECT_EQ(&ChosenKernels(), KernelSets().front());
}

TEST(LayerKernels, Pointwise) {
  const auto used = ExpectLikeReference(120, [](NetMaker& maker) {
    const Id in =
        maker.Picture({maker.Between(1, 2), maker.AwkwardChannels(), maker.Between(1, 5), maker.Between(1, 13)});
    return WithEnding(maker, in, maker.Conv(in, maker.AwkwardChannels(), 1));
  });
  EXPECT_THAT(used, IsSupersetOf({"pointwise", "pointwise in bf16"}));
}

TEST(LayerKernels, PointwiseWithWeightsBeyondTheCache) {
  ExpectLikeReference(2, [](NetMaker& maker) { return maker.Conv(maker.Picture({1, 192, 7, 7}), 200, 1); });
}

TEST(LayerKernels, AnyWindow) {
  const auto used = ExpectLikeReference(100, [](NetMaker& maker) {
    const Shape shape{maker.Between(1, 2), maker.OneOf({1, 3, 5, 16, 32}), maker.Between(1, 9), maker.Between(1, 11)};
    const Id in = maker.Picture(shape);
    const Slide y = maker.AnySlide(shape[2]);
    const Slide x = maker.AnySlide(shape[3]);
    return WithEnding(maker, in, maker.Conv(in, maker.OneOf({1, 3, 8, 17, 24, 40}), y, x));
  });
  EXPECT_THAT(used, IsSupersetOf({"direct", "direct in bf16"}));
}

TEST(LayerKernels, Winograd) {
  const auto used = ExpectLikeReference(
      24,
      [](NetMaker& maker) {
        const int64_t side = maker.OneOf({5, 6, 7, 13, 22});
        const int64_t channels = side < 8 ? maker.OneOf({33, 48}) : maker.OneOf({8, 12, 17});
        const Id in = maker.Picture({1, channels, side, side + maker.Between(0, 3)});
        return WithEnding(maker, in, maker.Conv(in, maker.OneOf<int64_t>({channels, 16, 25}), 3));
      },
      5e-5);
  EXPECT_THAT(used, IsSupersetOf({"Winograd 2x2", "Winograd 4x4"}));
}

TEST(LayerKernels, Depthwise) {
  const auto used = ExpectLikeReference(150, [](NetMaker& maker) {
    const Shape shape{maker.Between(1, 2), maker.OneOf({1, 3, 4, 9, 16, 21}), maker.Between(1, 5),
                      maker.Between(1, 60)};
    const Id in = maker.Picture(shape);
    const Slide y = maker.AnySlide(shape[2]);
    const Slide x = maker.AnySlide(shape[3]);
    return WithEnding(maker, in, maker.Conv(in, shape[1], y, x, true));
  });
  EXPECT_THAT(used, Contains("depthwise"));
}

TEST(LayerKernels, Pools) {
  ExpectLikeReference(150, [](NetMaker& maker) {
    const int64_t side = maker.Between(1, 9);
    const Id in = maker.Picture({maker.Between(1, 2), maker.AwkwardChannels(), side, side + maker.Between(0, 4)});
    Slide slide = maker.AnySlide(side);
    // No window may lie wholly in the padding.
    if (side < slide.Extent()) slide.dilation = 1;
    return maker.net.Pooled(in, {slide, slide, maker.OneOf({Reduction::Max, Reduction::Max, Reduction::Mean})});
  });
}

TEST(LayerKernels, Resize) {
  ExpectLikeReference(30, [](NetMaker& maker) {
    const auto taps = [&](int64_t length) {
      std::vector<Tap> all;
      for (int64_t low = 0; low < length; low += maker.Between(0, 2))
        all.push_back({low, std::min(low + 1, length - 1), maker.OneOf({0.0F, 0.3F})});
      return all;
    };
    const Id in = maker.Picture({2, maker.AwkwardChannels(), 4, 5});
    return maker.net.Resized(in, {taps(4), taps(5)});
  });
}

TEST(LayerKernels, ElementsWithAnyStrides) {
  ExpectLikeReference(400, [](NetMaker& maker) {
    using enum Function::Kind;
    Shape shape = AnyShape(maker);
    const Id a = AnyTensor(maker, shape);
    if (maker.Between(0, 1) == 0) return maker.net.Mapped(maker.OneOf({maker.AnyActivation(), {}, {Sin}}), {a});
    for (size_t axis = 0; axis < shape.Rank(); ++axis) shape[axis] = maker.OneOf<int64_t>({1, shape[axis]});
    const Id b = maker.net.AddConstant(shape, maker.Noise(CountOf(shape)));
    return maker.net.Mapped({maker.OneOf({Add, Sub, Mul, Div, Min, Max, PRelu, Less})},
                            maker.OneOf({std::vector{a, b}, std::vector{b, a}}));
  });
}

TEST(LayerKernels, SmoothActivationsOverTheirWholeRange) {
  for (const Function::Kind kind : {Function::Sigmoid, Function::Silu}) {
    ExpectLikeReference(
        1,
        [&](NetMaker& maker) {
          maker.input = {-3e38F, -1e9F, -200, -88, 88, 200, 1e9F, 3e38F};
          for (int i = -2000; i < 2000; ++i) maker.input.push_back(static_cast<float>(i) / 100);
          return maker.net.Mapped({kind}, {maker.net.AddInput({std::ssize(maker.input)})});
        },
        7e-7);
  }
}

TEST(LayerKernels, NanReachesTheOutput) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    NetMaker maker(seed);
    const Id convolved = maker.Conv(maker.Picture({1, 16, 1, 1}), 16, 1);
    maker.net.outputs = {maker.net.Mapped(maker.AnyActivation(), {convolved})};
    maker.input[3] = NAN;
    Simplify(maker.net);
    for (const KernelSet* kernels : TestedKernels()) {
      Slot slot(std::make_shared<const Program>(maker.net, *kernels, false));
      EXPECT_THAT(RunOn(slot, maker.net, maker.input)[0], testing::Each(testing::IsNan())) << seed << kernels->name;
    }
  }
}

TEST(LayerKernels, AlongAxes) {
  const auto used = ExpectLikeReference(
      300,
      [](NetMaker& maker) {
        const Shape shape = AnyShape(maker);
        const Id in = AnyTensor(maker, shape);
        const size_t axis = AnyAxis(maker, shape);
        const int64_t kind = maker.Between(0, 3);
        if (kind == 0) return maker.net.Softmaxed(in, axis);
        if (kind == 1)
          return maker.net.Gathered(in, maker.net.Ranked(in, axis, std::min<int64_t>(shape[axis], 3)), axis);
        const auto axes = std::bitset<8>(maker.Between(0, 15)).set(axis);
        return maker.net.Reduced(in, {axes, maker.OneOf({Reduction::Sum, Reduction::Mean, Reduction::Max})});
      },
      1e-4);
  EXPECT_THAT(used, IsSupersetOf({"softmax", "top k", "gather", "reduce"}));
}

TEST(LayerKernels, MatrixProducts) {
  ExpectLikeReference(60, [](NetMaker& maker) {
    const Shape shape{maker.Between(1, 3), maker.OneOf({1, 5, 17, 27}), maker.OneOf({1, 4, 9, 33})};
    const Id a = maker.net.Mapped({Function::HardSigmoid, 0.1F, 0.5F}, {AnyTensor(maker, shape)});
    const Id b = maker.net.Transposed(a, {0, 2, 1});
    return maker.Between(0, 1) == 0 ? maker.net.Multiplied(a, b) : maker.net.Multiplied(b, a);
  });
}

}  // namespace
}  // namespace MxBase::Native
