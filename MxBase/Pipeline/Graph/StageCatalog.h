#pragma once

#include "MxBase/Pipeline/Pipeline.h"

namespace MxBase {

/// Stages/ defines these three: all built-in types, the one that comes first, and the one that gives tracks.
const std::vector<StageType>& BuiltInStageTypes();
const StageType& DecoderType();
const StageType& TrackerType();

/// The built-in types, the registered ones and those of `options`, which hide registered ones. Each has the keys that
/// follow from its traits. Throws if one of `options` is wrong.
std::vector<StageType> StageCatalog(const PipelineOptions& options = {});

/// Throws, with the nearest name, if there is no such type.
const StageType& FindStageType(std::string_view name, const std::vector<StageType>& types);

}  // namespace MxBase
