#pragma once

#include "MxBase/Cli/Bench/CameraSearch.h"

namespace MxBase::Cli {

struct BenchResults {
  Measurement pipeline;
  Measurement decodeOnly;
  std::optional<CameraSearch> search;

  /// Those of every trial, each once.
  std::vector<std::string> Failures() const;
};

std::string ReportAsText(const BenchResults& results);
std::string ReportAsJson(const BenchResults& results);

}  // namespace MxBase::Cli
