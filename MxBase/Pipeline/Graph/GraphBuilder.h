#pragma once

#include "MxBase/Pipeline/Graph/Graph.h"

namespace MxBase {

/// What all the stages of one pipeline are built with.
struct Surroundings {
  Device device;
  ModelLibrary& models;
  std::filesystem::path fileFolder;
  std::filesystem::path outputFolder;
  std::vector<StageType> types;
  /// Whether `-i` has replaced the file's sources, and with them their names.
  bool sourcesReplaced = false;
};

/// The keys that every stage takes.
const Schema& CommonStageSchema();

/// Names the entries of a `stages` list, adds the implied first one, and applies overrides of the form STAGE.KEY=VALUE.
void CompleteStageList(ConfigNode& stages, const std::vector<std::string>& overrides,
                       const std::vector<StageType>& types, Diagnostics& diagnostics);

/// Checks and builds a completed list. After any mistake the graph is fit only for more checks.
Graph BuildGraph(const ConfigNode& stages, const std::vector<SourceSpec>& sources, const Surroundings& surroundings,
                 Diagnostics& diagnostics);

}  // namespace MxBase
