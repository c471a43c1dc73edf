// Turns problems into the jobs of TensorJobs.h.
#include <fmt/core.h>

#include <algorithm>

#include "MxBase/Ops/Elementwise.h"
#include "MxBase/Ops/Gpu/JobKernel.h"
#include "MxBase/Ops/Gpu/Kernels.h"
#include "MxBase/Ops/Orient.h"

namespace MxBase::Gpu {
namespace {

using Operand = ElementJob::Operand;

static_assert(Strided::kMostAxes == Shape::kMaxRank);

// A tensor's elements in the order of the output's: `strides` has one entry for each of the output's axes.
struct View {
  uint8_t* data;
  Shape strides;
};

Strided Walked(const View& view, DataType type, const Shape& shape) {
  Strided walk{view.data, ScalarOf(type), 0};
  for (size_t axis = shape.Rank(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    const int inner = walk.rank - 1;
    if (inner >= 0 && view.strides[axis] == walk.strides[inner] * walk.extents[inner]) {
      walk.extents[inner] *= static_cast<uint32_t>(shape[axis]);
    } else {
      walk.extents[walk.rank] = static_cast<uint32_t>(shape[axis]);
      walk.strides[walk.rank++] = view.strides[axis];
    }
  }
  walk.rank = std::max(walk.rank, 1);
  return walk;
}

View Plain(const Tensor& tensor) {
  return {tensor.Data<uint8_t>(), tensor.ByteStrides()};
}

Strided Broadcast(const Tensor& tensor, const Shape& shape) {
  View view{tensor.Data<uint8_t>(), shape};
  const size_t missing = shape.Rank() - tensor.GetShape().Rank();
  for (size_t axis = 0; axis < shape.Rank(); ++axis)
    view.strides[axis] =
        axis < missing || tensor.GetShape()[axis - missing] == 1 ? 0 : tensor.ByteStrides()[axis - missing];
  return Walked(view, tensor.Type(), shape);
}

std::string WhyTooLarge(const TensorDesc& output) {
  if (output.ElementCount() <= Lanes::kMostElements) return {};
  return fmt::format("a kernel writes at most {} elements", Lanes::kMostElements);
}

Offer OfferMove(const OpProblem& problem, std::function<View(const Tensor&)> viewOf) {
  if (std::string refusal = WhyTooLarge(problem.outputs[0]); !refusal.empty()) return {nullptr, std::move(refusal)};
  return OfferJob([viewOf = std::move(viewOf)](const Command& command) {
    const Tensor& input = command.inputs[0];
    const Tensor& output = command.outputs[0];
    return MoveJob{static_cast<uint32_t>(output.Desc().ElementCount()),
                   Walked(viewOf(input), input.Type(), output.GetShape()), Broadcast(output, output.GetShape())};
  });
}

bool IsWideInteger(DataType type) {
  return type == DataType::Int32 || type == DataType::Int64;
}

class ElementJobBuilder {
 public:
  /// Returns why it cannot, or nothing.
  std::string Add(const FusionNode& node) {
    const DataType type = node.problem->outputs[0].type;
    if (IsWideInteger(type)) return fmt::format("a kernel computes in float32, which cannot hold {}", ToString(type));
    if (job.stepCount == ElementJob::kMostSteps)
      return fmt::format("a kernel has at most {} steps", ElementJob::kMostSteps);
    if (inputCount_ + std::ranges::count(node.writers, FusionNode::kOutside) > ElementJob::kMostInputs)
      return fmt::format("a kernel reads at most {} tensors", ElementJob::kMostInputs);
    const ElementTask task = ElementTaskOf(*node.problem);
    if (constantCount_ + task.b.size() + task.c.size() > ElementJob::kMostConstants)
      return fmt::format("a kernel holds at most {} values for channels", ElementJob::kMostConstants);

    ElementJob::Step step{task.rule, Written(node.writers[0])};
    step.b = node.writers.size() > 1 ? Written(node.writers[1]) : Constants(task.b);
    step.c = Constants(task.c);
    step.channels = static_cast<uint16_t>(std::max<size_t>(task.b.size(), 1));
    step.type = ScalarOf(type);
    job.steps[job.stepCount++] = step;
    return {};
  }

  ElementJob job;

 private:
  Operand Written(int writer) {
    if (writer == FusionNode::kOutside) return {Operand::Kind::Input, inputCount_++};
    if (writer == job.stepCount - 1) return {Operand::Kind::Previous};
    job.steps[writer].saved = true;
    return {Operand::Kind::Saved, static_cast<uint16_t>(writer)};
  }

  Operand Constants(const std::vector<float>& values) {
    if (values.empty()) return {};
    const Operand operand{Operand::Kind::Constants, constantCount_};
    for (const float value : values) job.constants[constantCount_++] = value;
    return operand;
  }

  uint16_t inputCount_ = 0;
  uint16_t constantCount_ = 0;
};

}  // namespace

// Every result but the last is read by a later step, so each broadcasts to the output. One that is smaller is computed
// again for each element that reads it.
Offer FuseElements(std::span<const FusionNode> nodes) {
  std::string refusal = WhyTooLarge(nodes.back().problem->outputs[0]);
  ElementJobBuilder builder;
  for (size_t i = 0; i < nodes.size() && refusal.empty(); ++i) refusal = builder.Add(nodes[i]);
  if (!refusal.empty()) return {nullptr, std::move(refusal)};
  return OfferJob([unbound = builder.job](const Command& command) {
    const Shape& shape = command.outputs[0].GetShape();
    ElementJob job = unbound;
    job.elements = static_cast<uint32_t>(command.outputs[0].Desc().ElementCount());
    for (size_t i = 0; i < command.inputs.size(); ++i) job.inputs[i] = Broadcast(command.inputs[i], shape);
    job.output = Broadcast(command.outputs[0], shape);
    return job;
  });
}

Offer PrepareElements(const OpProblem& problem) {
  if (IsWideInteger(problem.outputs[0].type)) return OfferMove(problem, &Plain);
  const FusionNode alone = FusionNode::Alone(problem);
  return FuseElements({&alone, 1});
}

Offer PrepareOrientation(const OpProblem& problem) {
  return OfferMove(problem, [orientation = OrientationOf(problem)](const Tensor& input) {
    View view = Plain(input);
    view.data += orientation.Turn(input.GetShape(), view.strides);
    return view;
  });
}

Offer PrepareTranspose(const OpProblem& problem) {
  return OfferMove(problem, [order = problem.attributes.Numbers("order")](const Tensor& input) {
    View view = Plain(input);
    for (size_t axis = 0; axis < order.size(); ++axis)
      view.strides[axis] = input.ByteStrides()[static_cast<size_t>(order[axis])];
    return view;
  });
}

}  // namespace MxBase::Gpu
