#pragma once

#include "MxBase/Pipeline/Graph/Graph.h"

namespace MxBase {

/// What an application takes from a run.
struct Audience {
  bool getsResults = false;
  bool getsPictures = false;
};

struct SleepRuling {
  std::optional<SleepTerms> terms;
  /// For `explain`. It is empty if no stage gives the source a reason to sleep.
  std::string description;
};

/// Whether a source may sleep, by what the stages that act on it declare.
SleepRuling RuleOnSleep(const Graph& graph, const SourceSpec& source, const Audience& audience);

}  // namespace MxBase
