#pragma once

#include "MxBase/Core/Config.h"

namespace MxBase {

/// Brings a stage list that was written for an earlier release up to date, and logs what its owner can delete.
ConfigNode MigrateStages(ConfigNode stages);

}  // namespace MxBase
