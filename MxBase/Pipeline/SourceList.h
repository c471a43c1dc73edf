#pragma once

#include <filesystem>
#include <vector>

#include "MxBase/Core/Config.h"
#include "MxBase/Pipeline/Source.h"

namespace MxBase {

/// The keys that a source may set for itself and that the decode stage sets for all.
const std::vector<Param>& PlaybackParams();
/// All the keys of a source.
const Schema& SourceSchema();

/// A `sources` list from arguments of the form [NAME=]URI.
ConfigNode SourcesFromArguments(const std::vector<std::string>& inputs);

/// Checks a `sources` map or list, lists its folders and globs, and names each source. It opens none.
std::vector<SourceSpec> ReadSources(const ConfigNode& sources, const Params& decodeKeys,
                                    const std::filesystem::path& base, Diagnostics& diagnostics);

}  // namespace MxBase
