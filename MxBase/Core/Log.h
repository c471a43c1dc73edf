#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "MxBase/Core/Logging.h"

namespace MxBase {

std::vector<std::string> LogLevelNames();
LogLevel LogLevelNamed(const std::string& name);

bool LogEnabled(LogLevel level);
void WriteLog(LogLevel level, const std::string& message);

template <typename... Args>
void Log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  if (LogEnabled(level)) WriteLog(level, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace MxBase
