#pragma once

#include <optional>
#include <span>
#include <string>

#include "MxBase/Runtime/Command.h"

namespace MxBase {

/// One command, or why there is none.
struct Tiling {
  std::optional<Command> command;
  std::string refusal;
};

/// Runs the commands a tile at a time, so that what they pass on stays in the cache. None may have the locality Whole.
/// All but the last have one output, which only later ones read and which is then never allocated.
Tiling Tile(std::span<const Command* const> commands);

/// Whether all are element-wise, with outputs of one shape.
bool IsElementWise(std::span<const Command* const> commands);

}  // namespace MxBase
