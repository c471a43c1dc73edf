#pragma once

#include "MxBase/Runtime/StreamState.h"
#include "MxBase/SingleOp/Fuser.h"

namespace MxBase {

/// What the open fusion scopes of one stream hold. The stream's mutex guards it.
class HeldLaunches final : public HeldWork {
 public:
  explicit HeldLaunches(Stream stream) : stream_(std::move(stream)) {}

  void Add(const std::shared_ptr<const PreparedOp>& op, std::vector<Tensor> inputs, std::vector<Tensor> outputs);
  void Release(const char* cause) override;

  /// The names of the open scopes, outermost first.
  std::vector<std::string> scopes;
  std::vector<FusionReport::Pass> passes;

 private:
  Stream stream_;
  std::vector<Work> launches_;
  std::string lastCause_;
};

}  // namespace MxBase
