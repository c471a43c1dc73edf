#pragma once

#include <string>

#include "MxBase/Core/Config.h"

namespace MxBase {

/// Duplicate keys go to `diagnostics`. Broken syntax and input past a limit throw, since nothing more can be checked.
ConfigNode ParseYaml(const std::string& text, const std::string& fileName, Diagnostics& diagnostics);
ConfigNode ReadYamlFile(const std::string& path, Diagnostics& diagnostics);

}  // namespace MxBase
