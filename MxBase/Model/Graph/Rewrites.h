#pragma once

#include "MxBase/Model/Graph/Net.h"

namespace MxBase::Native {

/// Makes a net cheaper, with the same results but for rounding. It is tidy afterwards.
void Simplify(Net& net);

/// A part of that, on a tidy net: what follows a convolution element by element becomes its ending.
void FuseEndings(Net& net);

}  // namespace MxBase::Native
