#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Core/Schema.h"

namespace MxBase {

/// Everything about a model but its weights.
struct ModelCard {
  /// Throws one Error that lists every mistake in the file.
  static ModelCard Read(const std::filesystem::path& path);

  std::filesystem::path path;
  std::string name;
  std::string description;
  std::string license;

  std::string weightsFile;
  std::string url;
  std::string sha256;
  /// Set if the weights are a bare checkpoint, whose graph we build.
  std::string architecture;

  Params preprocessing;
  /// For a network whose batch size is open.
  int batch = 1;
  std::string decoder;
  std::vector<std::string> labels;
  /// For each class that the network scores: its index in `labels`, or -1 if it is unused.
  std::vector<int> classIds;
};

const Schema& CardSchema();
const Schema& CardWeightsSchema();

}  // namespace MxBase
