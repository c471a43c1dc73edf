#pragma once

#include <string>

#include "MxBase/Core/Limits.h"
#include "MxBase/Pipeline/Pipeline.h"

namespace MxBase::Cli {

struct BenchOptions {
  double seconds = 10;
  double warmup = 2;
  bool json = false;
  bool cameras = false;
  int mostCameras = Limits::kDeclaredSources;
  std::string traceFile;
};

/// Measures a pipeline, and prints the report. Gives the exit status.
int Bench(const std::string& pipelineFile, const PipelineOptions& pipeline, const BenchOptions& options);

}  // namespace MxBase::Cli
