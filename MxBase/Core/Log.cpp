#include "MxBase/Core/Log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Url.h"

namespace MxBase {
namespace {

struct Logger {
  Logger() {
    output.set_level(spdlog::level::trace);
    output.flush_on(spdlog::level::trace);
    // On a terminal a log line first wipes the progress bar that may stand on the current line.
    output.set_pattern(isatty(STDERR_FILENO) != 0 ? "\r\033[K%l: %v" : "%l: %v");
  }

  std::atomic<LogLevel> level = LogLevel::Info;
  std::mutex mutex;
  spdlog::logger output{"MxBase", std::make_shared<spdlog::sinks::stderr_sink_st>()};
};

Logger& TheLogger() {
  static auto* logger = new Logger;  // Never destroyed: other static objects may log as they go.
  return *logger;
}

}  // namespace

void ConfigureLogging(LogLevel level, const std::string& file) {
  Logger& logger = TheLogger();
  const std::scoped_lock lock(logger.mutex);
  logger.level = level;
  logger.output.sinks().resize(1);
  if (file.empty()) return;
  try {
    logger.output.sinks().push_back(std::make_shared<spdlog::sinks::basic_file_sink_st>(file));
  } catch (const spdlog::spdlog_ex& error) {
    Fail(ErrorCode::Config, "cannot open the log file: {}", error.what());
  }
  logger.output.sinks().back()->set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %l: %v");
}

std::vector<std::string> LogLevelNames() {
  return {"debug", "info", "warning", "error", "off"};
}

LogLevel LogLevelNamed(const std::string& name) {
  const std::vector<std::string> names = LogLevelNames();
  return static_cast<LogLevel>(std::find(names.begin(), names.end() - 1, name) - names.begin());
}

bool LogEnabled(LogLevel level) {
  return level >= TheLogger().level;
}

void WriteLog(LogLevel level, const std::string& message) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err,
                               spdlog::level::off};
  const std::string clean = WithoutPasswords(message);
  Logger& logger = TheLogger();
  const std::scoped_lock lock(logger.mutex);
  logger.output.log(kLevels.at(static_cast<size_t>(level)), spdlog::string_view_t(clean));
}

}  // namespace MxBase
