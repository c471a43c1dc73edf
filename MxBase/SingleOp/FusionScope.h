#pragma once

#include <memory>
#include <string>
#include <vector>

#include "MxBase/Runtime/Stream.h"

namespace MxBase {

struct FusionReport {
  /// One trip over the data.
  struct Pass {
    /// Those launched in inner scopes have their names before them, as in "sharpen/add".
    std::vector<std::string> operators;
    std::string variant;  ///< The kernel variant, or how the operators were fused.
    std::vector<TensorDesc> inputs;
    std::vector<TensorDesc> outputs;
    std::string whyNotFusedWithNext;
    /// Empty unless the device is a GPU and the pass runs on the CPU, on copies of its tensors.
    std::string whyOnCpu{};
    /// A GPU does like passes over several pictures in one launch. The inputs and outputs are those of one.
    size_t pictures = 1;
  };

  std::vector<std::string> Lines() const;

  std::string name;
  std::vector<Pass> passes;
};

/// Holds back the operators that are launched on a stream, and at its end queues them as few passes as it can.
///
/// An intermediate result is fused away if its operator allocated it and nobody holds it any more. So pass outputs
/// straight on, and keep only those that you need. Any other use of the stream first queues what is held. Fusing takes
/// some microseconds: to pay that once, capture the scope in a graph.
class FusionScope {
 public:
  /// `name` has at most 255 bytes. A scope inside another on the same stream becomes part of it.
  explicit FusionScope(const Stream& stream, const std::string& name = {});
  FusionScope(const FusionScope&) = delete;
  FusionScope& operator=(const FusionScope&) = delete;
  /// Ends the scope if End has not. What that would throw fails the stream instead.
  ~FusionScope();

  /// The outermost scope reports all passes; an inner one has none. Inner scopes must end first.
  FusionReport End();

 private:
  Stream stream_;
  std::shared_ptr<class HeldLaunches> held_;
  size_t depth_;
};

}  // namespace MxBase
