#pragma once

#include <memory>
#include <string>
#include <vector>

#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/OperatorDesc.h"

namespace MxBase {

class Plan;

/// An operator, prepared once for one set of shapes and then launched any number of times, on any streams of its
/// device. Thread-safe.
class OpLauncher {
 public:
  /// Checks `desc`, picks the first kernel variant that can do it (or the one named), and reserves its workspace.
  explicit OpLauncher(const OperatorDesc& desc, const Device& device = Device::Current(),
                      const std::string& variant = {});

  const std::vector<TensorDesc>& OutputDescs() const;
  const std::string& Variant() const;
  size_t WorkspaceBytes() const;

  /// Queues the work and returns the outputs, which are allocated if none are given. Inputs in host memory are first
  /// copied to the device. Tensors may be strided views, but no output may overlap an input.
  std::vector<Tensor> Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs = {}) const;
  /// The same, on the data that is bound to `desc`.
  std::vector<Tensor> Launch(Stream& stream, const OperatorDesc& desc) const;

 private:
  std::shared_ptr<const Plan> plan_;
};

}  // namespace MxBase
