#pragma once

#include <string>
#include <vector>

#include "MxBase/Pipeline/Graph.h"

namespace MxBase {

/// The text of `mxpipe explain`. It reads the first frame of the first file, if there is one, for its size and format.
std::string ExplainPipeline(const Graph& graph, const std::vector<SourceSpec>& sources, const Device& device);

}  // namespace MxBase
