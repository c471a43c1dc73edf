#pragma once

#include <string>

#include "MxBase/Pipeline/Pipeline.h"

namespace MxBase::Cli {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;
constexpr int kExitSignalBase = 128;

/// Runs with a progress bar and a closing summary, which also goes to `summaryFile` as JSON. Gives the exit status.
int Run(Pipeline& pipeline, const std::string& summaryFile);

}  // namespace MxBase::Cli
