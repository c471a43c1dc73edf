#include "MxBase/SingleOp/Plan.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

std::string Describe(const std::vector<TensorDesc>& descs) {
  std::vector<std::string> parts;
  parts.reserve(descs.size());
  for (const TensorDesc& desc : descs) parts.push_back(ToString(desc));
  return Join(parts, " ");
}

Plan::Step PrepareAlone(const OpProblem& problem, const std::string& wanted) {
  std::vector<std::string> refusals;
  for (const KernelVariant& variant : problem.op->variants) {
    if (!wanted.empty() && variant.name != wanted) continue;
    Offer offer = variant.prepare(problem);
    if (offer.kernel) return {std::move(offer.kernel), variant.name, {problem.Name()}, problem.inputs, problem.outputs};
    refusals.push_back(fmt::format("variant '{}' refuses: {}", variant.name, offer.refusal));
  }
  if (refusals.empty()) Fail(ErrorCode::NotFound, "{}: there is no variant '{}'", problem.Name(), wanted);
  Fail(ErrorCode::Unsupported, "{}: {}", problem.Name(), Join(refusals, "; "));
}

// The longest fusion at the start of `chain`, or else its first operator alone.
Plan::Step PrepareNext(std::span<const OpProblem> chain) {
  Fusion best;
  std::string ruleName;
  for (const FusionRule& rule : Operators().fusionRules) {
    Fusion fusion = rule.fuse(chain);
    if (fusion.count < best.count) continue;
    best = std::move(fusion);
    ruleName = rule.name;
  }
  Plan::Step step;
  if (best.count < 2) {
    step = PrepareAlone(chain.front(), {});
  } else {
    step = {best.offer.kernel, ruleName, {}, chain.front().inputs, chain[best.count - 1].outputs};
    for (const OpProblem& problem : chain.first(best.count)) step.operators.push_back(problem.Name());
  }
  if (step.operators.size() < chain.size()) step.whyNotFusedWithNext = best.offer.refusal;
  return step;
}

bool KernelCanUse(const Tensor& tensor) {
  return tensor.Memory() == MemoryKind::Device && tensor.IsContiguousFrom(tensor.GetShape().Rank() > 1 ? 1 : 0);
}

Tensor Workspace(const Kernel& kernel, const Device& device) {
  const auto bytes = static_cast<int64_t>(kernel.WorkspaceBytes());
  return bytes > 0 ? Tensor({{bytes}}, device) : Tensor();
}

}  // namespace

std::vector<OpProblem> ResolveChain(std::vector<TensorDesc> inputs, const std::vector<OperatorDesc>& operators) {
  std::vector<OpProblem> chain;
  for (const OperatorDesc& op : operators) {
    OperatorDesc desc(op.Name(), op.Attributes());
    for (const TensorDesc& input : inputs) desc.AddInputTensorDesc(input.shape, input.type);
    inputs = chain.emplace_back(Resolve(desc)).outputs;
  }
  return chain;
}

Plan::Plan(Device device, const std::vector<OpProblem>& chain, const PlanOptions& options)
    : device_(std::move(device)) {
  if (chain.empty()) Fail(ErrorCode::InvalidArgument, "a plan needs at least one operator");
  for (const OpProblem& problem : chain) {
    if (problem.op->mapping) mapping_ = mapping_.Then(problem.op->mapping(problem));
  }
  for (std::span rest = chain; !rest.empty(); rest = rest.subspan(steps_.back().operators.size())) {
    steps_.push_back(options.variant.empty() ? PrepareNext(rest) : PrepareAlone(rest.front(), options.variant));
    // Each launch takes its own workspace, so launches can overlap. This leaves the first one waiting in the pool.
    Workspace(*steps_.back().kernel, device_);
  }
}

std::vector<std::string> Plan::Report() const {
  std::vector<std::string> lines;
  for (const Step& step : steps_) {
    lines.push_back(fmt::format("{} ({}{}): {} -> {}", Join(step.operators, " + "),
                                step.operators.size() > 1 ? "fused, " : "", step.variant, Describe(step.inputs),
                                Describe(step.outputs)));
    if (!step.whyNotFusedWithNext.empty()) lines.push_back("not fused with the next: " + step.whyNotFusedWithNext);
  }
  return lines;
}

std::vector<Tensor> Plan::Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs) const {
  if (stream.GetDevice() != device_) {
    Fail(ErrorCode::InvalidArgument, "{}: the stream is on another device than the one it was prepared for",
         steps_.front().operators.front());
  }
  CheckTensors(steps_.front(), "input", inputs, steps_.front().inputs);
  if (!outputs.empty()) CheckTensors(steps_.back(), "output", outputs, steps_.back().outputs);
  for (size_t i = 0; i + 1 < steps_.size(); ++i) inputs = LaunchStep(steps_[i], stream, std::move(inputs), {});
  return LaunchStep(steps_.back(), stream, std::move(inputs), std::move(outputs));
}

void Plan::CheckTensors(const Step& step, const char* role, const std::vector<Tensor>& tensors,
                        const std::vector<TensorDesc>& descs) const {
  const std::string& name = step.operators.front();
  if (tensors.size() != descs.size()) {
    Fail(ErrorCode::InvalidArgument, "{}: it takes {} {}(s), not {}", name, descs.size(), role, tensors.size());
  }
  for (size_t i = 0; i < descs.size(); ++i) {
    if (tensors[i].Desc() != descs[i]) {
      Fail(ErrorCode::InvalidArgument, "{}: {} {} is {}, but it was prepared for {}", name, role, i,
           ToString(tensors[i].Desc()), ToString(descs[i]));
    }
    if (!tensors[i].Empty() && tensors[i].Memory() == MemoryKind::Device && tensors[i].GetDevice() != device_) {
      Fail(ErrorCode::InvalidArgument, "{}: {} {} is on another device than the stream", name, role, i);
    }
  }
}

std::vector<Tensor> Plan::LaunchStep(const Step& step, Stream& stream, std::vector<Tensor> inputs,
                                     std::vector<Tensor> outputs) const {
  for (Tensor& input : inputs) {
    if (KernelCanUse(input)) continue;
    Tensor packed(input.Desc(), device_);
    stream.Copy(input, packed);
    input = std::move(packed);
  }
  for (size_t i = outputs.size(); i < step.outputs.size(); ++i) outputs.emplace_back(step.outputs[i], device_);

  Command command{step.kernel, std::move(inputs), outputs, Workspace(*step.kernel, device_)};
  std::vector<std::pair<Tensor, Tensor>> copiesBack;
  for (Tensor& output : command.outputs) {
    if (!KernelCanUse(output)) output = copiesBack.emplace_back(Tensor(output.Desc(), device_), output).first;
  }
  stream.Submit(std::move(command));
  for (const auto& [packed, output] : copiesBack) stream.Copy(packed, output);
  return outputs;
}

}  // namespace MxBase
