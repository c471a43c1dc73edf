#pragma once

#include "MxBase/Pipeline/CustomStage.h"
#include "MxBase/Pipeline/Stage.h"

namespace MxBase {

/// The built-in types, the registered ones and `own`, which hide registered ones. Throws if one of `own` is wrong.
std::vector<StageType> StageCatalog(const std::vector<CustomStage>& own = {});

}  // namespace MxBase
