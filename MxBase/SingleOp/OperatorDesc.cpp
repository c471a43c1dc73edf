#include "MxBase/SingleOp/OperatorDesc.h"

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

const TensorDesc& At(const std::string& op, const char* role, const std::vector<TensorDesc>& descs, size_t index) {
  if (index >= descs.size()) {
    Fail(ErrorCode::InvalidArgument, "{}: there is no {} {}; {} are described", op, role, index, descs.size());
  }
  return descs[index];
}

}  // namespace

OperatorDesc::OperatorDesc(std::string name, Params attributes)
    : name_(std::move(name)), attributes_(std::move(attributes)) {}

OperatorDesc& OperatorDesc::AddInputTensorDesc(const Shape& shape, DataType type) {
  inputDescs_.push_back({shape, type});
  inputs_.emplace_back();
  return *this;
}

OperatorDesc& OperatorDesc::AddOutputTensorDesc(const Shape& shape, DataType type) {
  outputDescs_.push_back({shape, type});
  outputs_.emplace_back();
  return *this;
}

OperatorDesc& OperatorDesc::SetAttribute(const std::string& name, Value value) {
  attributes_.Set(name, std::move(value));
  return *this;
}

size_t OperatorDesc::InputSize(size_t index) const {
  return At(name_, "input", inputDescs_, index).ByteSize();
}

size_t OperatorDesc::OutputSize(size_t index) const {
  return At(name_, "output", outputDescs_, index).ByteSize();
}

OperatorDesc& OperatorDesc::BindInput(size_t index, Tensor tensor) {
  At(name_, "input", inputDescs_, index);
  inputs_[index] = std::move(tensor);
  return *this;
}

OperatorDesc& OperatorDesc::BindHostInput(size_t index, std::span<const std::byte> bytes) {
  const TensorDesc& desc = At(name_, "input", inputDescs_, index);
  if (bytes.size() != desc.ByteSize()) {
    Fail(ErrorCode::InvalidArgument, "{}: input {} is {}, which takes {} bytes, not {}", name_, index, ToString(desc),
         desc.ByteSize(), bytes.size());
  }
  const Tensor staged(desc, Device::Current(), {.memory = MemoryKind::Host});
  staged.CopyFromHost(bytes);
  return BindInput(index, staged);
}

OperatorDesc& OperatorDesc::BindOutput(size_t index, Tensor tensor) {
  At(name_, "output", outputDescs_, index);
  outputs_[index] = std::move(tensor);
  return *this;
}

}  // namespace MxBase
