#include "MxBase/SingleOp/Launch.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/SingleOp/HeldLaunches.h"

namespace MxBase {

std::vector<Tensor> LaunchOp(const std::shared_ptr<const PreparedOp>& op, Stream& stream, std::vector<Tensor> inputs,
                             std::vector<Tensor> outputs) {
  const OpProblem& problem = op->problem;
  if (stream.GetDevice() != op->device) {
    Fail(ErrorCode::InvalidArgument,
         "{}: it was prepared for one device ({}), but the stream is on another device ({})", problem.Name(),
         op->device.Name(), stream.GetDevice().Name());
  }
  CheckTensors(problem.Name(), "input", inputs, problem.inputs, op->device);
  if (!outputs.empty()) CheckTensors(problem.Name(), "output", outputs, problem.outputs, op->device);
  for (size_t i = outputs.size(); i < problem.outputs.size(); ++i)
    outputs.push_back(TensorInternals::Deferred(problem.outputs[i], op->device));

  std::unique_lock lock(stream.State().mutex);
  if (auto* held = static_cast<HeldLaunches*>(stream.State().held.get())) {
    held->Add(op, std::move(inputs), outputs);
  } else {
    lock.unlock();
    SubmitStaged(stream, {op->chosen.kernel, std::move(inputs), outputs});
  }
  return outputs;
}

void CheckTensors(const std::string& op, const char* role, std::span<const Tensor> tensors,
                  std::span<const TensorDesc> descs, const Device& device) {
  if (tensors.size() != descs.size()) {
    Fail(ErrorCode::InvalidArgument, "{}: it takes {} {}(s), not {}", op, descs.size(), role, tensors.size());
  }
  for (size_t i = 0; i < descs.size(); ++i) {
    if (tensors[i].Desc() != descs[i]) {
      Fail(ErrorCode::InvalidArgument, "{}: {} {} is {}, but it was prepared for {}", op, role, i,
           ToString(tensors[i].Desc()), ToString(descs[i]));
    }
    if (!tensors[i].Empty() && tensors[i].Memory() == MemoryKind::Device && tensors[i].GetDevice() != device) {
      Fail(ErrorCode::InvalidArgument, "{}: {} {} is on another device ({}) than the stream ({})", op, role, i,
           tensors[i].GetDevice().Name(), device.Name());
    }
  }
}

Staging::Staging(Stream& stream, std::span<Tensor> inputs, std::span<Tensor> outputs) : stream_(stream) {
  const Device& device = stream.GetDevice();
  for (Tensor& input : inputs) {
    if (KernelCanUse(input, device)) continue;
    const Tensor packed = TensorInternals::Deferred(input.Desc(), device);
    stream.Copy(std::exchange(input, packed), packed);
  }
  for (Tensor& output : outputs) {
    if (!KernelCanUse(output, device))
      output = copiesBack_.emplace_back(TensorInternals::Deferred(output.Desc(), device), output).first;
  }
}

void Staging::CopyBack() {
  for (const auto& [packed, output] : copiesBack_) stream_.Copy(packed, output);
}

void SubmitStaged(Stream& stream, Command command) {
  Staging staging(stream, command.inputs, command.outputs);
  stream.Submit(std::move(command));
  staging.CopyBack();
}

std::vector<Tensor> OnHost(std::vector<Tensor> tensors, Stream& stream) {
  for (Tensor& tensor : tensors) {
    if (tensor.Memory() == MemoryKind::Host || stream.GetDevice().State().SharesHostMemory()) continue;
    const Tensor copy(tensor.Desc(), stream.GetDevice(), {.memory = MemoryKind::Host});
    stream.Copy(std::exchange(tensor, copy), copy);
  }
  stream.Synchronize();
  return tensors;
}

}  // namespace MxBase
