#pragma once

// The public API. Headers that are not reached from here, and members that are marked as for the library's own use, may
// change in any release.
#include "MxBase/Analytics/Counting/LineCounter.h"
#include "MxBase/Core/Error.h"
#include "MxBase/Core/Logging.h"
#include "MxBase/Media/ReadImage.h"
#include "MxBase/Model/Model.h"
#include "MxBase/Pipeline/CustomSource.h"
#include "MxBase/Pipeline/Pipeline.h"
#include "MxBase/Pipeline/PipelineBuilder.h"
#include "MxBase/Pipeline/Plugin.h"
#include "MxBase/Pipeline/TextOutput.h"
#include "MxBase/Pipeline/TrackReader.h"
#include "MxBase/Runtime/Image.h"
#include "MxBase/Runtime/KernelModule.h"
#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/CustomOperator.h"
#include "MxBase/SingleOp/FusionScope.h"
#include "MxBase/SingleOp/OpLauncher.h"
