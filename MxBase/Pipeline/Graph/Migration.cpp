#include "MxBase/Pipeline/Graph/Migration.h"

#include "MxBase/Core/Log.h"

namespace MxBase {

ConfigNode MigrateStages(ConfigNode stages) {
  for (ConfigNode& stage : stages.children) {
    if (stage.TextOf("type") != "track") continue;
    std::erase_if(stage.children, [](const ConfigNode& key) {
      if (key.key != "across_classes" && key.key != "sure_score") return false;
      Log(LogLevel::Warning, "{}: track needs no '{}' any more; delete it", key.where.ToString(), key.key);
      return true;
    });
  }
  return stages;
}

}  // namespace MxBase
