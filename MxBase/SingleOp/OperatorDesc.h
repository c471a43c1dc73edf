#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "MxBase/Core/Params.h"
#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// One use of an operator: its name, attributes and tensor descriptions and, optionally, the data to run it on.
/// `mxpipe ops` lists the operators.
class OperatorDesc {
 public:
  explicit OperatorDesc(std::string name, Params attributes = {});

  OperatorDesc& AddInputTensorDesc(const Shape& shape, DataType type);
  /// Optional when the inputs and attributes settle the outputs.
  OperatorDesc& AddOutputTensorDesc(const Shape& shape, DataType type);
  OperatorDesc& SetAttribute(const std::string& name, Value value);

  const std::string& Name() const { return name_; }
  const Params& Attributes() const { return attributes_; }
  const std::vector<TensorDesc>& InputDescs() const { return inputDescs_; }
  const std::vector<TensorDesc>& OutputDescs() const { return outputDescs_; }
  /// In bytes.
  size_t InputSize(size_t index) const;
  size_t OutputSize(size_t index) const;

  /// Borrows a tensor that is on the device already.
  OperatorDesc& BindInput(size_t index, Tensor tensor);
  /// Copies `bytes` into the current device's staging memory now, so the caller may reuse them at once.
  OperatorDesc& BindHostInput(size_t index, std::span<const std::byte> bytes);
  /// An output that is not bound is allocated at each launch.
  OperatorDesc& BindOutput(size_t index, Tensor tensor);

 private:
  friend class OpLauncher;

  std::string name_;
  Params attributes_;
  std::vector<TensorDesc> inputDescs_;
  std::vector<TensorDesc> outputDescs_;
  std::vector<std::optional<Tensor>> inputs_;
  std::vector<std::optional<Tensor>> outputs_;
};

}  // namespace MxBase
