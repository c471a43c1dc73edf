#pragma once

#include <string_view>

#include "MxBase/Pipeline/Result.h"

namespace MxBase {

/// Of a line that ToJson wrote, it reads the frame, what models found, and the events' types. A missing time is NaN.
Result ReadResult(std::string_view line);

/// Throws unless a replay can take them.
void CheckSavedBox(const Box& box, float score);
std::string TooManySavedObjects();

}  // namespace MxBase
