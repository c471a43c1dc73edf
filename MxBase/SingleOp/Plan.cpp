#include "MxBase/SingleOp/Plan.h"

#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/SingleOp/Launch.h"

namespace MxBase {

std::vector<OpProblem> ResolveChain(std::vector<TensorDesc> inputs, const std::vector<OperatorDesc>& operators) {
  std::vector<OpProblem> chain;
  for (const OperatorDesc& op : operators) {
    OperatorDesc desc(op.Name(), op.Attributes());
    for (const TensorDesc& input : inputs) desc.AddInputTensorDesc(input.shape, input.type);
    inputs = chain.emplace_back(Resolve(desc)).outputs;
  }
  return chain;
}

std::vector<Tensor> LaunchChain(const std::vector<OpProblem>& chain, Stream& stream, std::vector<Tensor> inputs,
                                const PlanOptions& options) {
  for (const OpProblem& problem : chain) {
    inputs =
        LaunchOp(std::make_shared<PreparedOp>(stream.GetDevice(), problem, options.variant), stream, std::move(inputs));
  }
  return inputs;
}

Mapping MappingOf(const std::vector<OpProblem>& chain) {
  Mapping mapping;
  for (const OpProblem& problem : chain) {
    if (problem.op->mapping) mapping = mapping.Then(problem.op->mapping(problem));
  }
  return mapping;
}

Plan::Plan(const Device& device, const std::vector<TensorDesc>& inputs, const Recipe& recipe) : inputDescs_(inputs) {
  for (const TensorDesc& input : inputs) standIns_.push_back(TensorInternals::Deferred(input, device));
  Stream stream(device);
  // Preparing an operator may load a module, which belongs in no graph.
  stream.BeginCapture(CaptureMode::Relaxed);
  FusionScope scope(stream);
  for (const Tensor& output : recipe(stream, standIns_)) {
    standIns_.push_back(output);
    outputDescs_.push_back(output.Desc());
  }
  report_ = scope.End();
  graph_ = stream.EndCapture();
}

Plan::Plan(const Device& device, const std::vector<OpProblem>& chain, const PlanOptions& options)
    : Plan(device, chain.at(0).inputs, [&](Stream& stream, std::vector<Tensor> inputs) {
        return LaunchChain(chain, stream, std::move(inputs), options);
      }) {
  mapping_ = MappingOf(chain);
}

std::vector<Tensor> Plan::Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs) const {
  const Device& device = stream.GetDevice();
  CheckTensors(Steps().front().operators.front(), "input", inputs, inputDescs_, device);
  if (!outputs.empty()) CheckTensors(Steps().back().operators.back(), "output", outputs, outputDescs_, device);
  for (size_t i = outputs.size(); i < outputDescs_.size(); ++i) outputs.emplace_back(outputDescs_[i], device);

  std::vector<Tensor> written = outputs;
  Staging staging(stream, inputs, written);
  std::vector<CapturedGraph::Rebinding> rebindings;
  rebindings.reserve(standIns_.size());
  for (auto* tensors : {&inputs, &written}) {
    for (Tensor& tensor : *tensors) rebindings.push_back({standIns_[rebindings.size()], std::move(tensor)});
  }
  graph_->Replay(stream, rebindings);
  staging.CopyBack();
  return outputs;
}

}  // namespace MxBase
