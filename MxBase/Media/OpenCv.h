#pragma once

#include "MxBase/Ops/OpenCv/Mat.h"
