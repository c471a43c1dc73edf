#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "MxBase/PostProcess/Decoder.h"

namespace MxBase {

/// Everything about a model but its weights.
struct ModelCard {
  /// Both throw one Error that lists every mistake. `path` says where the files that the text names lie.
  static ModelCard Read(const std::filesystem::path& path, const std::vector<CustomDecoder>& ownDecoders = {});
  static ModelCard Parse(const std::string& text, const std::filesystem::path& path);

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
  /// The values of its inputs other than the picture.
  std::map<std::string, std::vector<double>> constants;
  DecoderSpec decoder;
};

}  // namespace MxBase
