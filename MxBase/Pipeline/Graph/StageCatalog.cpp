#include "MxBase/Pipeline/Graph/StageCatalog.h"

#include "MxBase/Core/Extensions.h"
#include "MxBase/Pipeline/Graph/FunctionStage.h"
#include "MxBase/Pipeline/Graph/GraphBuilder.h"

namespace MxBase {
namespace {

Extensions<CustomStage>& Registered() {
  static auto* const stages = new Extensions<CustomStage>("stage", [](const CustomStage& stage) {
    std::vector<std::string> taken{"result", "source", "all"};
    for (const StageType& type : StageTypes()) taken.push_back(type.schema.name);
    CheckExtension("stage", stage.name, stage.keys, taken, CommonStageSchema().Keys());
    for (const std::string& event : stage.events) CheckPlainName("event", event);
    if (!stage.make) Fail(ErrorCode::InvalidArgument, "the stage '{}' needs a 'make'", stage.name);
  });
  return *stages;
}

void AllowEvents(const std::vector<std::string>& events, Schema& builtin) {
  const auto key = std::ranges::find(builtin.params, "events", &Param::name);
  if (key != builtin.params.end() && !key->choices.empty()) AddMissing(events, key->choices);
}

}  // namespace

void RegisterStage(const CustomStage& stage) {
  Registered().Add(stage);
}

std::vector<StageType> StageCatalog(const std::vector<CustomStage>& own) {
  std::vector<StageType> types = StageTypes();
  for (const CustomStage& stage : Registered().With(own)) {
    for (StageType& builtin : std::span(types).first(StageTypes().size())) AllowEvents(stage.events, builtin.schema);
    types.push_back({{stage.name, stage.summary, stage.keys},
                     [stage](const StageSetup& setup) { return MakeFunctionStage(stage, setup); }});
  }
  return types;
}

}  // namespace MxBase
