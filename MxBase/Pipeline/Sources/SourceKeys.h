#pragma once

#include <vector>

#include "MxBase/Core/Schema.h"

namespace MxBase {

/// FFmpeg advises against more.
inline constexpr int kMostDecodeThreads = 16;

/// The keys that a source may set for itself and that the decode stage sets for all.
const std::vector<Param>& PlaybackParams();
/// All the keys of a source.
const Schema& SourceSchema();

}  // namespace MxBase
