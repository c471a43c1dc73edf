#pragma once

#include <string>

namespace MxBase {

enum class LogLevel { Debug, Info, Warning, Error, Off };

/// Sets the level for the whole process. Lines go to standard error, and are also appended to `file` if one is named.
void ConfigureLogging(LogLevel level, const std::string& file = {});

}  // namespace MxBase
