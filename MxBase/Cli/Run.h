#pragma once

#include <string>

#include "MxBase/Pipeline/Pipeline.h"

namespace MxBase::Cli {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;
constexpr int kExitSignalBase = 128;

/// Runs with a progress bar and a closing summary. Gives the exit status.
int Run(Pipeline& pipeline, const RunOptions& options, const std::string& outputFolder);

}  // namespace MxBase::Cli
