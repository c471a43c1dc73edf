#pragma once

#include <memory>
#include <string>
#include <vector>

#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/OperatorDesc.h"

namespace MxBase {

struct PreparedOp;

/// An operator, prepared once for one set of shapes and then launched any number of times, on any streams of its
/// device. Thread-safe.
class OpLauncher {
 public:
  /// Checks `desc`, picks a kernel variant and reserves its workspace. The variant is the one named, or else the tuned
  /// one, or else the first that can do it.
  explicit OpLauncher(const OperatorDesc& desc, const Device& device = Device::Current(),
                      const std::string& variant = {});

  const std::vector<TensorDesc>& OutputDescs() const;
  const std::string& Variant() const;
  size_t WorkspaceBytes() const;

  /// Queues the work and returns the outputs, which are allocated if none are given. Inputs in host memory are first
  /// copied to the device. Tensors may be strided views, but no output may overlap an input, except that an
  /// element-wise operator may work in place.
  std::vector<Tensor> Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs = {}) const;
  /// The same, on the data that is bound to `desc`.
  std::vector<Tensor> Launch(Stream& stream, const OperatorDesc& desc) const;

 private:
  std::shared_ptr<const PreparedOp> op_;
};

}  // namespace MxBase
