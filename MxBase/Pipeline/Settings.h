#pragma once

#include <string>
#include <vector>

#include "MxBase/Core/Logging.h"
#include "MxBase/Runtime/Device.h"

namespace MxBase {

/// What belongs to the machine and not to a pipeline. config/settings.yaml shows the file.
struct Settings {
  /// Throws one Error that lists every mistake in the file.
  static Settings FromFile(const std::string& path);

  /// Pass these two to ConfigureLogging: a pipeline leaves the process's log alone.
  LogLevel logLevel = LogLevel::Info;
  std::string logFile;
  /// With the defaults, a pipeline shares the current device. Otherwise it opens one of its own.
  DeviceOptions device;
  /// Searched for cards and weights after the folders of MXBASE_MODEL_PATH.
  std::vector<std::string> modelFolders;
};

}  // namespace MxBase
