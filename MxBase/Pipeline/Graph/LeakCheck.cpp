#include "MxBase/Pipeline/Graph/LeakCheck.h"

#include <algorithm>
#include <map>
#include <set>

#include "MxBase/Analytics/Cover.h"
#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

/// By node.
using Mistakes = std::map<size_t, std::string>;
using Nodes = std::set<size_t>;

Nodes HidersOn(const Graph& graph, const std::vector<bool>& route) {
  Nodes hiders;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (route[i] && graph[i].stage->HidesObjects()) hiders.insert(i);
  }
  return hiders;
}

/// What one source's frames may hold after a node.
struct Objects {
  struct Label {
    std::optional<double> rests;
    bool tracked = false;
    bool removed = false;
  };

  void Join(const Objects& other) {
    unknown |= other.unknown;
    for (const auto& [name, theirs] : other.labels) {
      Label& own = labels.try_emplace(name, theirs).first->second;
      own = {std::max(own.rests, theirs.rests), own.tracked || theirs.tracked, own.removed && theirs.removed};
    }
  }

  void Apply(const Node& node) {
    const ObjectEffects& effects = node.effects;
    unknown |= node.stage->FindsObjects() && effects.finds.empty();
    for (const std::string& name : effects.finds) labels[name] = {effects.rests};
    for (auto& [name, label] : labels) {
      label.tracked |= std::ranges::count(effects.tracks, name) > 0;
      label.removed |= std::ranges::count(effects.removes, name) > 0;
    }
  }

  /// Why a stage that hides `classes` would miss some. Empty if it would not.
  std::string Gap(const std::vector<std::string>& classes) const {
    bool any = unknown;
    for (const auto& [name, label] : labels) {
      const bool named = std::ranges::count(classes, name) > 0;
      if (named && label.removed) return fmt::format("an earlier filter removes '{}'; put it after", name);
      if (!named && (!classes.empty() || label.removed)) continue;
      any = true;
      if (label.rests && !label.tracked)
        return fmt::format("the detector of '{}' rests, so it needs a 'track' stage for that class before 'redact'",
                           name);
      if (label.rests > kCoverSecondsAhead) {
        return fmt::format("the detector of '{}' rests too long; its 'interval' must be a number of at most {}", name,
                           kCoverSecondsAhead);
      }
    }
    return any ? "" : "nothing finds what it should hide; put a detector before 'redact'";
  }

  std::map<std::string, Label> labels;
  /// Whether there may be others, as from an application's stage.
  bool unknown = false;
};

// Whether a detector looks at the source that `maker` makes, before `hider` does.
bool DetectsItself(const Graph& graph, const Node& maker, size_t hider) {
  const std::vector<bool> route = Route(graph, DerivedSource(maker));
  for (size_t i = 0; i < hider; ++i) {
    if (route[i] && graph[i].stage->FindsObjects()) return true;
  }
  return false;
}

void CheckSource(const Graph& graph, const SourceSpec& source, const Objects& atStart, Mistakes& mistakes) {
  const std::vector<bool> route = Route(graph, source);
  const Nodes own = HidersOn(graph, route);
  // What is hidden only in a mosaic must not show in its cameras.
  Nodes all = own;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (route[i] && graph[i].stage->MakesSource()) all.merge(HidersOn(graph, Route(graph, DerivedSource(graph[i]))));
  }
  std::vector<Nodes> applied(graph.size());
  std::vector<Objects> objects(graph.size());
  objects.front() = atStart;
  for (size_t i = 1; i < graph.size(); ++i) {
    const Node& node = graph[i];
    applied[i] = applied[node.inputs.front()];
    for (const size_t input : node.inputs) objects[i].Join(objects[input]);
    if (!route[i]) continue;
    objects[i].Apply(node);
    for (const size_t hider : all) {
      if (own.contains(hider) ? hider != i : !node.stage->MakesSource()) continue;
      if (hider != i && DetectsItself(graph, node, hider)) continue;
      if (const std::string gap = objects[i].Gap(graph[hider].stage->HiddenLabels()); !gap.empty()) {
        mistakes.emplace(hider, fmt::format("'{}' would not hide all{}: {}", graph[hider].name,
                                            source.name.empty() ? "" : fmt::format(" of '{}'", source.name), gap));
      }
    }
    if (own.contains(i)) applied[i].insert(i);
    if (!node.showsPictures) continue;
    for (const size_t hider : node.stage->MakesSource() ? own : all) {
      if (applied[i].contains(hider)) continue;
      mistakes.emplace(i, fmt::format("'{}' would show what '{}' hides; take its picture from after that stage, or say "
                                      "'unredacted: true'",
                                      node.name, graph[hider].name));
    }
  }
}

std::vector<SourceSpec> NamedSources(const Graph& graph) {
  std::vector<SourceSpec> named;
  for (const Node& node : graph) {
    for (const std::string& name : node.sources) {
      if (std::ranges::count(graph, name, &Node::name) == 0) named.push_back({.name = name});
    }
  }
  if (named.empty()) named.emplace_back();
  return named;
}

}  // namespace

void CheckForLeaks(const Graph& graph, const std::vector<SourceSpec>& sources, Diagnostics& diagnostics) {
  if (std::ranges::any_of(graph, [](const Node& node) { return !node.stage; })) return;
  if (std::ranges::none_of(graph, [](const Node& node) { return node.stage->HidesObjects(); })) return;
  Mistakes mistakes;
  for (const SourceSpec& source : sources) CheckSource(graph, source, {}, mistakes);
  if (sources.empty()) {
    for (const SourceSpec& source : NamedSources(graph)) CheckSource(graph, source, {}, mistakes);
  }
  for (const Node& node : graph) {
    if (node.stage->MakesSource()) CheckSource(graph, DerivedSource(node), {.unknown = true}, mistakes);
  }
  for (const auto& [node, message] : mistakes) diagnostics.Add(graph[node].where, message);
}

}  // namespace MxBase
