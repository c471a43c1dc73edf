#pragma once

#include "MxBase/SingleOp/FusionScope.h"
#include "MxBase/SingleOp/Launch.h"

namespace MxBase {

/// A command that stands for one launch or for several.
struct Work {
  Command command;
  std::vector<std::string> operators;
  std::string variant;
  /// Unset once it is fused.
  std::shared_ptr<const PreparedOp> op;
  std::string whyNotFusedWithNext;
};

/// The same results, in every tensor that someone else holds, from as few commands as possible. The registry's rules
/// first replace chains by kernels of their own; neighbors that remain then run tile by tile.
std::vector<Work> Fuse(std::vector<Work> launches);

}  // namespace MxBase
