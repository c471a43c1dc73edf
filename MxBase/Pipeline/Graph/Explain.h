#pragma once

#include <string>
#include <vector>

#include "MxBase/Pipeline/Graph/Graph.h"
#include "MxBase/Pipeline/Graph/SleepTerms.h"
#include "MxBase/SingleOp/Tuner.h"

namespace MxBase {

/// The text of `mxpipe explain`. It reads the first frame of the first file, if there is one, for its size and format.
std::string ExplainPipeline(const Graph& graph, const std::vector<SourceSpec>& sources, const Device& device,
                            const Audience& audience);

/// As Pipeline::Tune, which looks at a pipeline in the same way.
std::vector<Tuning> TunePipeline(const Graph& graph, const std::vector<SourceSpec>& sources, const Device& device,
                                 int runs);

}  // namespace MxBase
