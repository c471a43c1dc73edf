#pragma once

#include "MxBase/Pipeline/CustomStage.h"
#include "MxBase/Pipeline/Stage.h"

namespace MxBase {

/// The stage that calls an application's function.
std::unique_ptr<Stage> MakeFunctionStage(const CustomStage& definition, const StageSetup& setup);

}  // namespace MxBase
