#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Core/Files.h"
#include "MxBase/Pipeline/Graph/Graph.h"

namespace MxBase::Cli {

/// Lets a pipeline do the work of its outputs, without touching the user's files or servers.
class HarmlessOutputs {
 public:
  /// A temporary one. It must be the pipeline's output folder.
  const std::filesystem::path& Folder() const { return folder_.Path(); }
  /// Before the graph is built: moves every writer's path into the folder, and has those that can rehearse write there.
  void Redirect(ConfigNode& stages, const std::vector<StageType>& types);
  /// After that: puts a stage that does nothing in the place of every other output.
  void Silence(Graph& graph);

  /// The stages' names.
  const std::vector<std::string>& Redirected() const { return redirected_; }
  const std::vector<std::string>& Silenced() const { return silenced_; }

 private:
  TemporaryFolder folder_{"mxpipe-bench"};
  std::vector<std::string> redirected_;
  std::vector<std::string> silenced_;
};

}  // namespace MxBase::Cli
