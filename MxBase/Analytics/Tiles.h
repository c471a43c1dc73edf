#pragma once

#include <span>
#include <vector>

#include "MxBase/Core/Object.h"

namespace MxBase {

/// Equal tiles in whole pixels that cover a picture, row by row. Neighbors share `overlap` of a tile's side.
std::vector<Box> TilesOf(Size picture, Size grid, double overlap);
/// The smallest grid whose tiles are no larger than `tile`.
Size GridFor(Size picture, Size tile, double overlap);

/// Joins what was found in overlapping views of one picture, so that each object comes out once, the best first. The
/// first view is the whole picture.
std::vector<Object> JoinViews(std::span<const Box> views, std::vector<Findings> found, bool acrossClasses);

}  // namespace MxBase
