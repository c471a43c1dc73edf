#include "MxBase/Pipeline/Graph/SleepTerms.h"

#include <fmt/core.h>

#include <algorithm>

namespace MxBase {

SleepRuling RuleOnSleep(const Graph& graph, const SourceSpec& source, const Audience& audience) {
  if (source.kind != SourceSpec::Kind::Video && source.kind != SourceSpec::Kind::Camera) return {};
  const bool told = source.keys.Has("sleep");
  const bool wished = told && source.keys.Flag("sleep");
  const std::vector<bool> route = Route(graph, source);
  std::optional<int> threshold;
  const Node* needy = nullptr;
  bool everywhere = audience.getsResults;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (!route[i]) continue;
    const Node& node = graph[i];
    if (const auto& own = node.contract.motionThreshold) threshold = std::min(*own, threshold.value_or(*own));
    // An application's stage may read the picture without saying so, and its tracker may not say what it follows.
    const bool suspect = node.foreign && (!wished || node.Is().givesTracks);
    const bool needs =
        ((node.Is().needsPixels || suspect) && !node.Is().takesRepeats) || node.contract.framesAwaited > 0;
    if (needs && needy == nullptr) needy = &node;
    everywhere |= node.foreign || node.Is().readsAllObjects;
  }
  const auto awake = [](const std::string& why) { return SleepRuling{std::nullopt, "stays awake, since " + why}; };
  if (!threshold) return wished ? awake("no stage has a motion gate") : SleepRuling();
  if (told && !wished) return awake("it has 'sleep: false'");
  if (needy != nullptr) return awake(fmt::format("'{}' needs every frame", needy->name));
  if (audience.getsPictures && !wished) return awake("the application gets every frame, unless it has 'sleep: true'");
  return {SleepTerms{*threshold, !everywhere},
          fmt::format("sleeps while nothing moves{}, if it is H.264 or H.265 and is decoded on the CPU",
                      everywhere ? "" : " near its lines and zones")};
}

}  // namespace MxBase
