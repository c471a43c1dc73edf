#pragma once

#include "MxBase/Pipeline/Stage.h"

// Applications' stages.
namespace MxBase {

StageType TypeOf(const CustomStage& stage);

/// Runs a call of an application's stage, and throws if that has left the frame unfit for the stages after it.
void CallChecked(const std::string& stage, Frame& frame, const std::function<void()>& call);

}  // namespace MxBase
