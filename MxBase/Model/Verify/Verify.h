#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Model/Cards/ModelCard.h"

namespace MxBase {

/// A picture, and the .npy files that the user's own code made of it.
struct VerifyRequest {
  std::string picture;
  /// Each may be empty, if there is an input or an engine to compare with.
  std::string input;
  std::vector<std::string> outputs;
  std::string result;
  /// The engine that the native one is compared with, layer by layer.
  std::string against;
  /// Keys of a stage, as for Model::Load. The precision is fp32 unless they name another.
  Params keys;
};

struct VerifyReport {
  bool same = false;
  std::string text;
};

/// Compares step by step. The model runs on the user's tensor, so a difference in the input hides no later one.
VerifyReport Verify(ModelCard card, const std::filesystem::path& weights, const VerifyRequest& request);

}  // namespace MxBase
