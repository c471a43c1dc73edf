#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Model/Cards/ModelCard.h"

namespace MxBase {

/// A picture, and the .npy files that the user's own code made of it.
struct VerifyRequest {
  std::string picture;
  std::string input;
  /// These two may be empty.
  std::vector<std::string> outputs;
  std::string result;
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
