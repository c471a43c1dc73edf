#include "MxBase/Pipeline/Graph/Graph.h"

#include <algorithm>
#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Pipeline/Results/OutputPath.h"

namespace MxBase {

bool Node::ActsOn(const SourceSpec& source) const {
  const auto names = [&](const std::string& name) { return name == source.name || name == source.group; };
  return sources.empty() || std::ranges::any_of(sources, names);
}

void Node::Prepare(const RunSetup& setup) const {
  if (output) output->Prepare(setup);
  stage->Prepare(setup);
}

void Node::Admit(const std::vector<const SourceSpec*>& admitted) const {
  if (output) output->Admit(admitted);
  stage->Admit(admitted);
}

std::vector<size_t> Leaves(const Graph& graph) {
  std::vector<bool> feeds(graph.size());
  for (const Node& node : graph) {
    for (const size_t input : node.inputs) feeds[input] = true;
  }
  std::vector<size_t> leaves;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (!feeds[i]) leaves.push_back(i);
  }
  return leaves;
}

std::vector<bool> Route(const Graph& graph, const SourceSpec& source) {
  const bool derived = source.kind == SourceSpec::Kind::Derived;
  std::vector<bool> acts(graph.size());
  std::vector<bool> passesOn(graph.size());
  for (size_t i = 0; i < graph.size(); ++i) {
    const Node& node = graph[i];
    const bool reached = node.inputs.empty()
                             ? !derived
                             : std::ranges::any_of(node.inputs, [&](size_t input) { return passesOn[input]; });
    acts[i] = reached && node.ActsOn(source);
    const bool makesSource = node.Is().makesSource;
    passesOn[i] = makesSource && derived ? reached || node.name == source.name : reached && !(makesSource && acts[i]);
  }
  acts.front() = true;  // Every frame is decoded.
  return acts;
}

SourceSpec DerivedSource(const Node& node) {
  return {.name = node.name, .kind = SourceSpec::Kind::Derived, .live = true};
}

std::vector<SourceSpec> DerivedSources(const Graph& graph) {
  std::vector<SourceSpec> made;
  for (const Node& node : graph) {
    if (node.Is().makesSource) made.push_back(DerivedSource(node));
  }
  return made;
}

void CheckDerivedSources(const Graph& graph, const std::vector<SourceSpec>& sources, Diagnostics& diagnostics) {
  for (const Node& maker : graph) {
    if (!maker.Is().makesSource) continue;
    if (std::ranges::find(sources, maker.name, &SourceSpec::name) != sources.end()) {
      diagnostics.Add(maker.where, fmt::format("a source is named '{}' too; give this stage another name", maker.name));
    }
    if (maker.name.find('/') != std::string::npos || maker.name.starts_with('.')) {
      diagnostics.Add(maker.where, fmt::format("the name '{}' goes into paths, so it cannot hold '/' or start with '.'",
                                               maker.name));
    }
    const std::vector<bool> route = Route(graph, DerivedSource(maker));
    for (size_t i = 0; i < graph.size(); ++i) {
      if (!route[i] || graph[i].Is().order != Traits::Order::AcrossSources) continue;
      diagnostics.Add(graph[i].where, fmt::format("'{}' cannot act on what '{}' makes; set its 'input' or 'sources'",
                                                  graph[i].name, maker.name));
    }
  }
}

std::vector<NodeDescription> DescribeGraph(const Graph& graph, const ImageDesc& picture) {
  std::vector<NodeDescription> descriptions(graph.size());
  std::vector<std::optional<FrameShape>> shapes(graph.size());
  for (size_t i = 0; i < graph.size(); ++i) {
    const Node& node = graph[i];
    std::optional<FrameShape> shape = node.inputs.empty() ? FrameShape{picture} : shapes[node.inputs.front()];
    const auto failed = [&](size_t input) { return !shapes[input]; };
    if (!node.stage || std::ranges::any_of(node.inputs, failed)) continue;
    try {
      descriptions[i].lines = node.stage->Describe(*shape);
      if (descriptions[i].lines.empty() && node.output) descriptions[i].lines = {node.output->Description()};
      descriptions[i].problems = shape->attachments.Take<Launches>().value_or(Launches()).problems;
      descriptions[i].passed = true;
      shapes[i] = std::move(shape);
    } catch (...) {
      descriptions[i].mistake = CurrentError().what();
    }
  }
  return descriptions;
}

void CheckFlow(const Graph& graph, Diagnostics& diagnostics) {
  // No source may be opened, so sizes stand in. A stage must get through with one of them.
  constexpr int kLong = Limits::kPictureSide;
  constexpr auto kShort = static_cast<int>(Limits::kPicturePixels / kLong);
  std::vector<std::string> mistakes(graph.size());
  std::vector<bool> passed(graph.size());
  for (const Size size : {Size{7680, 4320}, {kLong, kShort}, {kShort, kLong}, {6000, 6002}, {1920, 1080}, {320, 240}}) {
    const std::vector<NodeDescription> descriptions = DescribeGraph(graph, {size, PixelFormat::I420});
    for (size_t i = 0; i < graph.size(); ++i) {
      if (descriptions[i].passed) passed[i] = true;
      if (mistakes[i].empty()) mistakes[i] = descriptions[i].mistake;
    }
    if (std::ranges::all_of(passed, std::identity())) break;
  }
  for (size_t i = 0; i < graph.size(); ++i) {
    const bool inputsPassed = std::ranges::all_of(graph[i].inputs, [&](size_t input) { return passed[input]; });
    if (passed[i] || !inputsPassed || !graph[i].stage) continue;
    diagnostics.Add(graph[i].where,
                    mistakes[i].empty() ? "no picture has a size that all its inputs take" : mistakes[i]);
  }
}

}  // namespace MxBase
