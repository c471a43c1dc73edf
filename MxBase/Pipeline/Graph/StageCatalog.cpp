#include "MxBase/Pipeline/Graph/StageCatalog.h"

#include "MxBase/Core/Extensions.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Pipeline/Graph/FunctionStage.h"
#include "MxBase/Pipeline/Graph/GraphBuilder.h"

namespace MxBase {
namespace {

Extensions<Named<StageType>>& Registered() {
  static auto* const types = new Extensions<Named<StageType>>("stage", [](const Named<StageType>& own) {
    std::vector<std::string> taken{"result", "source", "all"};
    for (const StageType& type : BuiltInStageTypes()) taken.push_back(type.schema.name);
    CheckExtension("stage", own.name, own.value.schema.params, taken, CommonStageSchema().Keys());
    for (const std::string& event : own.value.events) CheckPlainName("event", event);
    if (!own.value.create && !own.value.expand)
      Fail(ErrorCode::InvalidArgument, "the stage '{}' needs a 'create'", own.name);
  });
  return *types;
}

}  // namespace

void RegisterStageType(const StageType& type) {
  Registered().Add({type.schema.name, type});
}

void RegisterStage(const CustomStage& stage) {
  RegisterStageType(TypeOf(stage));
}

std::vector<StageType> StageCatalog(const PipelineOptions& options) {
  std::vector<Named<StageType>> own;
  for (const CustomStage& stage : options.stages) own.push_back({stage.name, TypeOf(stage)});
  for (const StageType& type : options.stageTypes) own.push_back({type.schema.name, type});
  std::vector<StageType> types = BuiltInStageTypes();
  for (StageType& type : types) type.builtIn = true;
  for (Named<StageType>& named : Registered().With(own)) types.push_back(std::move(named.value));

  std::vector<std::string> events;
  for (const StageType& type : types) AddMissing(type.events, events);
  for (StageType& type : types) {
    std::vector<Param>& keys = type.schema.params;
    const auto naming = std::ranges::find(keys, "events", &Param::name);
    if (type.builtIn && naming != keys.end()) naming->choices = events;
    if (type.traits.showsPixels)
      keys.push_back(Param("unredacted", Param::Type::Flag, "Lets it show what other stages hide.").Default(false));
  }
  return types;
}

const StageType& FindStageType(std::string_view name, const std::vector<StageType>& types) {
  std::vector<std::string> names;
  for (const StageType& type : types) {
    if (type.schema.name == name) return type;
    names.push_back(type.schema.name);
  }
  throw Error(ErrorCode::NotFound, UnknownName("stage type", name, names));
}

}  // namespace MxBase
