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
  std::string whyOnCpu{};
  /// Neighbors with the same problems can share a command, up to `mostPictures` of them.
  std::string problems{};
  size_t mostPictures = 1;
  size_t pictures = 1;
};

/// The same results, in every tensor that someone else holds, from as few commands as possible. The registry's rules
/// first replace chains by kernels of their own; neighbors that remain then run tile by tile. On a GPU only
/// its own rule replaces any, and only what falls back to the CPU runs in tiles.
std::vector<Work> Fuse(std::vector<Work> launches);

}  // namespace MxBase
