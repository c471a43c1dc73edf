#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Model/Verify/Verify.h"
#include "MxBase/Pipeline/Settings.h"

namespace MxBase::Cli {

/// Downloads what is missing, and gives a line with the path of each model's weights.
std::string FetchModels(const std::vector<std::string>& names, const Settings& settings);

/// A starter card, under comments that list the file's inputs, outputs and metadata.
std::string InspectModel(const std::filesystem::path& weights);

VerifyReport VerifyModel(const std::string& name, const VerifyRequest& request, const Settings& settings);

}  // namespace MxBase::Cli
