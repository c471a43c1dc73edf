#include "tests/Model/Native/Nets.h"

#include <cmath>

#include "MxBase/Model/Graph/Reference.h"

namespace MxBase::Native {

std::vector<const KernelSet*> TestedKernels() {
  std::vector<const KernelSet*> sets(KernelSets().begin(), KernelSets().end());
  sets.push_back(&kEmulatedWide);
  return sets;
}

Values NetMaker::Noise(int64_t count, float size) {
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution(-size, size)(random_);
  return Share(std::move(values));
}

Function NetMaker::AnyActivation() {
  using enum Function::Kind;
  return OneOf<Function>({{},
                          {Clamp, 0, HUGE_VALF},
                          {Clamp, -0.5F, 1},
                          {LeakyRelu, 0.1F},
                          {HardSigmoid, 0.4F, 0.5F},
                          {HardSwish},
                          {Sigmoid},
                          {Silu}});
}

Slide NetMaker::AnySlide(int64_t length) {
  while (true) {
    const int64_t size = OneOf({1, 2, 3, 3, 3, 5, 7});
    const Slide slide{size, OneOf({1, 1, 2, 2, 3}), OneOf({1, 1, 1, 2}), Between(0, size - 1), Between(0, size - 1)};
    if (length + slide.padBefore + slide.padAfter >= slide.Extent()) return slide;
  }
}

Id NetMaker::Picture(const Shape& shape) {
  input = *Noise(CountOf(shape), 2);
  if (Between(0, 1) == 0) return net.AddInput(shape);
  return net.Transposed(net.AddInput(Permuted(shape, {0, 2, 3, 1})), {0, 3, 1, 2});
}

Id NetMaker::Conv(Id in, int64_t outputs, Slide y, Slide x, bool depthwise) {
  const int64_t terms = (depthwise ? 1 : net.ShapeOf(in)[1]) * y.size * x.size;
  const Values weights = Noise(outputs * terms, 2 / std::sqrt(static_cast<float>(terms)));
  return net.Convolved(in, {y, x, weights, Noise(outputs), depthwise});
}

Id NetMaker::Conv(Id in, int64_t outputs, int64_t size, int64_t stride, bool depthwise) {
  const Slide slide{size, stride, 1, (size - 1) / 2, (size - 1) / 2};
  return Conv(in, outputs, slide, slide, depthwise);
}

Id NetMaker::Silu(Id in) {
  return net.Mapped({Function::Mul}, {in, net.Mapped({Function::Sigmoid}, {in})});
}

Outputs Interpret(const Net& net, const std::vector<float>& input) {
  std::vector<Array> results;
  for (Id id = 0; id < net.Size(); ++id) {
    std::vector<Array> inputs;
    for (const Id earlier : net[id].inputs) inputs.push_back(results.at(earlier));
    results.push_back({net[id].shape, net[id].As<Input>() != nullptr ? Share(input) : Evaluate(net[id], inputs)});
  }
  Outputs outputs;
  for (const Id output : net.outputs) outputs.push_back(*results[output].values);
  return outputs;
}

Outputs RunOn(Slot& slot, const Net& net, const std::vector<float>& input, Slot::Call call) {
  Outputs outputs;
  std::vector<float*> starts;
  for (const Id output : net.outputs) starts.push_back(outputs.emplace_back(CountOf(net.ShapeOf(output)), NAN).data());
  call.input = input.data();
  call.outputs = starts;
  slot.Run(call);
  return outputs;
}

double Gap(const Outputs& ours, const Outputs& right) {
  double worst = 0;
  for (size_t output = 0; output < right.size(); ++output) {
    if (ours.at(output).size() != right[output].size()) return HUGE_VAL;
    for (size_t i = 0; i < right[output].size(); ++i) {
      const double gap = std::abs(ours[output][i] - right[output][i]) / std::max(std::abs(right[output][i]), 1.0F);
      worst = std::isnan(gap) ? HUGE_VAL : std::max(worst, gap);
    }
  }
  return worst;
}

}  // namespace MxBase::Native
