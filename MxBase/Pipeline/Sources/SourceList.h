#pragma once

#include <filesystem>
#include <vector>

#include "MxBase/Core/Config.h"
#include "MxBase/Pipeline/Sources/Source.h"

namespace MxBase {

/// A `sources` list from arguments of the form [NAME=]URI.
ConfigNode SourcesFromArguments(const std::vector<std::string>& inputs);

/// A `sources` map that holds one source.
ConfigNode SourceFromKeys(const std::string& name, const Params& keys);

/// Checks a `sources` map or list, lists its folders and globs, and names each source. It opens none.
std::vector<SourceSpec> ReadSources(const ConfigNode& sources, const Params& decodeKeys,
                                    const std::filesystem::path& base, Diagnostics& diagnostics);

}  // namespace MxBase
