#include "MxBase/Cli/Bench/HarmlessOutputs.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"

namespace MxBase::Cli {
namespace {

class Idle final : public Stage {
 public:
  void Process(Frame& /*frame*/, StageContext& /*context*/) override {}
};

}  // namespace

void HarmlessOutputs::Redirect(ConfigNode& stages, const std::vector<StageType>& types) {
  using enum Traits::Writes;
  const auto typeOf = [&](const ConfigNode& stage) {
    const auto found =
        std::ranges::find(types, stage.TextOf("type"), [](const auto& type) { return type.schema.name; });
    return found != types.end() ? *found : StageType();
  };
  for (ConfigNode& stage : stages.children) {
    if (const auto rehearse = typeOf(stage).rehearse) rehearse(stage);
    const StageType type = typeOf(stage);
    const Param* key = type.schema.Find("path");
    if (key == nullptr || (type.traits.writes != SharedFile && type.traits.writes != FilePerSource)) continue;
    redirected_.push_back(stage.TextOf("name"));
    std::string path = stage.TextOf("path");
    if (path.empty() && key->fallback) path = key->fallback->ToString();
    // Only its placeholders and its ending matter. A path for reading would not be taken from the output folder.
    std::ranges::replace(path, '/', '_');
    const std::string own = std::to_string(redirected_.size());
    create_directory(Folder() / own);
    path = key->isPath ? (Folder() / own / path).string()
                       : fmt::format("{}/{}_{}", own, type.traits.writes == FilePerSource ? "{source}/" : "", path);
    stage.Set("path", ConfigNode::Of(path, stage.Where("path")));
  }
}

void HarmlessOutputs::Silence(Graph& graph) {
  const auto isRedirected = [&](const std::string& name) { return std::ranges::count(redirected_, name) > 0; };
  for (Node& node : graph) {
    const std::string shorthand = node.name.substr(0, node.name.find('.'));
    if (!node.Is().IsOutput() || isRedirected(node.name) || isRedirected(shorthand)) continue;
    node.contract = {};
    node.stage = std::make_unique<Idle>();
    silenced_.push_back(node.name);
  }
}

}  // namespace MxBase::Cli
