#include "MxBase/SingleOp/OpLauncher.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {

OpLauncher::OpLauncher(const OperatorDesc& desc, const Device& device, const std::string& variant)
    : plan_(std::make_shared<Plan>(device, std::vector{Resolve(desc)}, PlanOptions{.variant = variant})) {}

const std::vector<TensorDesc>& OpLauncher::OutputDescs() const {
  return plan_->OutputDescs();
}

const std::string& OpLauncher::Variant() const {
  return plan_->Steps().front().variant;
}

size_t OpLauncher::WorkspaceBytes() const {
  return plan_->Steps().front().kernel->WorkspaceBytes();
}

std::vector<Tensor> OpLauncher::Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs) const {
  return plan_->Launch(stream, std::move(inputs), std::move(outputs));
}

std::vector<Tensor> OpLauncher::Launch(Stream& stream, const OperatorDesc& desc) const {
  std::vector<Tensor> inputs;
  for (const std::optional<Tensor>& input : desc.inputs_) {
    if (!input) Fail(ErrorCode::InvalidArgument, "{}: no data is bound to input {}", desc.Name(), inputs.size());
    inputs.push_back(*input);
  }
  std::vector<Tensor> outputs;
  for (const std::optional<Tensor>& output : desc.outputs_) {
    outputs.push_back(output ? *output : Tensor(desc.outputDescs_[outputs.size()], stream.GetDevice()));
  }
  return Launch(stream, std::move(inputs), std::move(outputs));
}

}  // namespace MxBase
