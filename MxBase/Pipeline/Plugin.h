#pragma once

#include <string>

#include "MxBase/Core/Version.h"

/// Opens the function of a plugin, in which it registers its stages, decoders and operators:
///
///     MXBASE_PLUGIN { MxBase::RegisterStage(...); }
#define MXBASE_PLUGIN                                                                                        \
  extern "C" [[gnu::visibility("default")]] const char kMxBasePluginMark[] = "MxBasePlugin " MXBASE_VERSION; \
  extern "C" [[gnu::visibility("default")]] void MxBasePluginMain()

namespace MxBase {

/// Does what `plugins:` in a pipeline file does: runs that shared object's function, once in a process, and keeps it
/// loaded. Throws, before any of its code has run, unless it was built for this version. Thread-safe.
void LoadPlugin(const std::string& path);

}  // namespace MxBase
