#pragma once

#include <string>
#include <vector>

#include "MxBase/Core/Config.h"
#include "MxBase/Pipeline/Sources/Source.h"

namespace MxBase {

/// All that another process needs to run one source of a pipeline. It may hold passwords.
struct Share {
  /// The pipeline's file, which need not exist there.
  std::string path;
  /// What the file says, without its sources. It needs no environment variable.
  ConfigNode root;
  std::vector<std::string> overrides;
  SourceSpec source;
};

/// The bytes are for this release only, and are never stored.
std::string Pack(const Share& share);
Share Unpack(const std::string& bytes);

}  // namespace MxBase
