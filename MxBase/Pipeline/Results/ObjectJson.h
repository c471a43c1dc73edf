#pragma once

#include <nlohmann/json_fwd.hpp>

#include "MxBase/Core/Object.h"

namespace MxBase {

/// To the nearest multiple of 1 / `steps`, which prints in few digits.
double Rounded(double value, double steps);

nlohmann::ordered_json JsonOf(const std::vector<Object>& objects);
/// Adds a field for each kind that is set.
void AddAttributes(const Attributes& attributes, nlohmann::ordered_json& json);

}  // namespace MxBase
