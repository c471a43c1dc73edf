#pragma once

#include <string>
#include <vector>

#include "MxBase/Pipeline/Pipeline.h"

namespace MxBase::Cli {

struct ServeOptions {
  std::string listen = "127.0.0.1:8080";
  std::string tokenFile;
  std::vector<std::string> hosts;
  std::vector<std::string> folders;
  std::vector<std::string> schemes{"rtsp", "rtsps"};
};

/// Serves until a signal stops it, and gives the exit status.
int Serve(const std::string& pipelineFile, const PipelineOptions& pipeline, const ServeOptions& options);

}  // namespace MxBase::Cli
