#pragma once

#include "MxBase/Pipeline/Graph/Graph.h"

namespace MxBase {

/// Reports each way in which one of these sources could be shown with what a `redact` stage should hide. With no
/// sources, it tries those that the stages name.
void CheckForLeaks(const Graph& graph, const std::vector<SourceSpec>& sources, Diagnostics& diagnostics);

}  // namespace MxBase
