#pragma once

#include <map>
#include <string>

#include "MxBase/Pipeline/Result.h"
#include "MxBase/Pipeline/Summary.h"

namespace MxBase {

/// What summary.json holds: a summary, and what tells whether it still applies.
struct StoredSummary {
  Summary summary;
  std::string pipeline;
  /// For each source, the size of its files.
  std::map<std::string, uintmax_t> bytes;
};

std::string ToJson(const StoredSummary& stored);
/// Of the summary, it reads the sources only.
StoredSummary ReadSummary(const std::string& text);

}  // namespace MxBase
