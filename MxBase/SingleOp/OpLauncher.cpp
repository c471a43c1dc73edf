#include "MxBase/SingleOp/OpLauncher.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/SingleOp/Launch.h"

namespace MxBase {

OpLauncher::OpLauncher(const OperatorDesc& desc, const Device& device, const std::string& variant)
    : op_(std::make_shared<PreparedOp>(device, Resolve(desc), variant)) {
  // Each launch takes its own workspace, so launches can overlap. This leaves the first one waiting in the pool.
  std::ignore = Tensor({{static_cast<int64_t>(WorkspaceBytes())}}, device);
}

const std::vector<TensorDesc>& OpLauncher::OutputDescs() const {
  return op_->problem.outputs;
}

const std::string& OpLauncher::Variant() const {
  return op_->chosen.variant;
}

size_t OpLauncher::WorkspaceBytes() const {
  return op_->chosen.kernel->WorkspaceBytes();
}

std::vector<Tensor> OpLauncher::Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs) const {
  return LaunchOp(op_, stream, std::move(inputs), std::move(outputs));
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
