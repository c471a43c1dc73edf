#include "MxBase/Pipeline/LeakCheck.h"

#include <algorithm>
#include <map>
#include <set>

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

/// `found` is whether the source's frames come with objects.
void CheckSource(const Graph& graph, const SourceSpec& source, bool found, Mistakes& mistakes) {
  const std::vector<bool> route = Route(graph, source);
  const Nodes own = HidersOn(graph, route);
  // What is hidden only in a mosaic must not show in its cameras.
  Nodes all = own;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (route[i] && graph[i].stage->MakesSource()) all.merge(HidersOn(graph, Route(graph, DerivedSource(graph[i]))));
  }
  std::vector<Nodes> applied(graph.size());
  std::vector<bool> hasObjects(graph.size(), found);
  for (size_t i = 1; i < graph.size(); ++i) {
    const Node& node = graph[i];
    applied[i] = applied[node.inputs.front()];
    hasObjects[i] = std::ranges::any_of(node.inputs, [&](size_t input) { return hasObjects[input]; });
    if (!route[i]) continue;
    if (node.stage->FindsObjects()) hasObjects[i] = true;
    const bool hidesLater = node.stage->MakesSource() && all != own;
    if ((own.contains(i) || hidesLater) && !hasObjects[i]) {
      mistakes.emplace(i, fmt::format("'redact' would hide nothing{}: put a detector before '{}'",
                                      source.name.empty() ? "" : fmt::format(" of '{}'", source.name), node.name));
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
  for (const SourceSpec& source : sources) CheckSource(graph, source, false, mistakes);
  if (sources.empty()) {
    for (const SourceSpec& source : NamedSources(graph)) CheckSource(graph, source, false, mistakes);
  }
  for (const Node& node : graph) {
    if (node.stage->MakesSource()) CheckSource(graph, DerivedSource(node), true, mistakes);
  }
  for (const auto& [node, message] : mistakes) diagnostics.Add(graph[node].where, message);
}

}  // namespace MxBase
