#include "MxBase/Cli/Bench/HarmlessOutputs.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "MxBase/Core/Fail.h"

namespace MxBase::Cli {
namespace {

bool WritesForEachSource(std::string_view type) {
  return type == "write_video" || type == "write_images" || type == "write_mot" || type == "record_clips";
}

// The types whose only output is their `path`. Any other output is silenced, so a new one is harmless until it is
// listed.
bool WritesFiles(std::string_view type) {
  return WritesForEachSource(type) || type == "write_jsonl" || type == "write_counts" || type == "store_events";
}

class Idle final : public Stage {
 public:
  void Process(Frame& /*frame*/, StageContext& /*context*/) override {}
};

void SetText(ConfigNode& stage, const std::string& key, std::string text) {
  stage.Set(key, {.kind = ConfigNode::Kind::Scalar, .where = stage.Where(key), .text = std::move(text)});
}

// Encoding is nearly all that publishing costs.
void EncodeToFile(ConfigNode& stage) {
  static const std::set<std::string> kept{"name", "input", "sources", "crf", "preset"};
  std::erase_if(stage.children, [](const ConfigNode& child) { return !kept.contains(child.key); });
  SetText(stage, "type", "write_video");
  SetText(stage, "path", "published.mp4");
}

}  // namespace

HarmlessOutputs::HarmlessOutputs() {
  const char* variable = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  const std::filesystem::path parent = variable != nullptr && *variable != 0 ? variable : "/tmp";
  std::string name = parent / "mxpipe-bench-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    Fail(ErrorCode::Io, "cannot make a temporary folder in '{}': {}", parent.string(), SystemErrorText());
  }
  folder_ = name;
}

HarmlessOutputs::~HarmlessOutputs() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void HarmlessOutputs::Redirect(ConfigNode& stages) {
  for (ConfigNode& stage : stages.children) {
    if (stage.TextOf("type") == "publish_video") EncodeToFile(stage);
    if (!WritesFiles(stage.TextOf("type"))) continue;
    const bool forEachSource = WritesForEachSource(stage.TextOf("type"));
    redirected_.push_back(stage.TextOf("name"));
    std::string path = stage.TextOf("path");
    if (path.empty()) continue;  // Every default is relative.
    // Only its placeholders and its ending matter.
    std::ranges::replace(path, '/', '_');
    SetText(stage, "path", fmt::format("{}/{}_{}", redirected_.size(), forEachSource ? "{source}/" : "", path));
  }
}

void HarmlessOutputs::Silence(Graph& graph) {
  for (Node& node : graph) {
    if (!node.stage->IsOutput() || WritesFiles(node.type)) continue;
    node.stage = std::make_unique<Idle>();
    silenced_.push_back(node.name);
  }
}

}  // namespace MxBase::Cli
