#include "MxBase/Pipeline/Graph/Graph.h"

#include <algorithm>
#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Media/Read/PacketTape.h"

namespace MxBase {

namespace {

void Join(const FrameShape& other, FrameShape& into) {
  AddMissing(other.labels, into.labels);
  for (const auto& entry : other.classIds) {
    const auto [first, last] = into.classIds.equal_range(entry.first);
    if (std::find(first, last, entry) == last) into.classIds.insert(entry);
  }
  AddMissing(other.customLabels, into.customLabels);
  AddMissing(other.associated, into.associated);
  AddMissing(other.lines, into.lines);
  AddMissing(other.zones, into.zones);
  into.tracked |= other.tracked;
}

void CheckGapsAreFilled(const Graph& graph, Diagnostics& diagnostics) {
  std::vector<bool> reachesTracker(graph.size());
  for (size_t i = graph.size(); i-- > 0;) {
    const Node& node = graph[i];
    for (const size_t input : node.inputs) {
      if (reachesTracker[i] || node.type == "track") reachesTracker[input] = true;
    }
    if (node.stage && node.stage->NeedsTracker() && !reachesTracker[i])
      diagnostics.Add(node.where,
                      "'interval' and 'motion_gate' need a later 'track' stage, to fill the frames between");
  }
}

}  // namespace

bool Node::ActsOn(const SourceSpec& source) const {
  const auto names = [&](const std::string& name) { return name == source.name || name == source.group; };
  return sources.empty() || std::ranges::any_of(sources, names);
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

void MergeNeighbors(Graph& graph) {
  for (size_t i = graph.size(); i-- > 1;) {
    const size_t earlier = graph[i].inputs.front();
    const auto readsEarlier = [&](const Node& node) { return std::ranges::count(node.inputs, earlier) > 0; };
    if (graph[i].inputs.size() > 1 || std::ranges::count_if(graph, readsEarlier) > 1 ||
        graph[i].sources != graph[earlier].sources) {
      continue;
    }
    if (!graph[earlier].stage->Absorb(*graph[i].stage)) {
      graph[earlier].stage->Precede(*graph[i].stage);
      continue;
    }
    graph[earlier].name += "+" + graph[i].name;
    graph.erase(graph.begin() + static_cast<ptrdiff_t>(i));
    for (Node& node : graph) {
      for (size_t& input : node.inputs) input = input == i ? earlier : input > i ? input - 1 : input;
    }
  }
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
    const bool makesSource = node.stage && node.stage->MakesSource();
    passesOn[i] = makesSource && derived ? reached || node.name == source.name : reached && !(makesSource && acts[i]);
  }
  acts.front() = true;  // Every frame is decoded.
  return acts;
}

SourceSpec DerivedSource(const Node& node) {
  return {.name = node.name, .kind = SourceSpec::Kind::Derived, .live = true};
}

void CheckDerivedSources(const Graph& graph, const std::vector<SourceSpec>& sources, Diagnostics& diagnostics) {
  for (const Node& maker : graph) {
    if (!maker.stage || !maker.stage->MakesSource()) continue;
    if (std::ranges::find(sources, maker.name, &SourceSpec::name) != sources.end()) {
      diagnostics.Add(maker.where, fmt::format("a source is named '{}' too; give this stage another name", maker.name));
    }
    if (maker.name.find('/') != std::string::npos || maker.name.starts_with('.')) {
      diagnostics.Add(maker.where, fmt::format("the name '{}' goes into paths, so it cannot hold '/' or start with '.'",
                                               maker.name));
    }
    const std::vector<bool> route = Route(graph, DerivedSource(maker));
    for (size_t i = 0; i < graph.size(); ++i) {
      if (!route[i] || !graph[i].stage || graph[i].stage->GetOrder() != Stage::Order::AcrossSources) continue;
      diagnostics.Add(graph[i].where, fmt::format("'{}' cannot act on what '{}' makes; set its 'input' or 'sources'",
                                                  graph[i].name, maker.name));
    }
  }
}

void MeetNeeds(const Graph& graph, std::vector<SourceSpec>& sources, Diagnostics& diagnostics) {
  using enum SourceSpec::Kind;
  for (size_t i = 0; i < graph.size(); ++i) {
    const Node& node = graph[i];
    const auto type = std::ranges::find(StageTypes(), node.type, [](const StageType& t) { return t.schema.name; });
    if (type == StageTypes().end()) continue;
    for (SourceSpec& source : sources) {
      const bool taped = type->needsPackets && (source.kind == Video || source.kind == Camera);
      const bool lacksPixels = type->needsPixels && source.kind == Replay;
      if (!(taped || lacksPixels) || !Route(graph, source)[i]) continue;
      if (lacksPixels) {
        diagnostics.Add(node.where, fmt::format("'{}' needs pictures, and the source '{}' replays detections without "
                                                "any; remove the stage, or set its 'sources'",
                                                node.name, source.name));
        break;
      }
      source.tapes[node.name] = std::make_shared<PacketTape>();
    }
  }
}

std::vector<NodeDescription> DescribeGraph(const Graph& graph, const ImageDesc& picture) {
  std::vector<NodeDescription> descriptions(graph.size());
  std::vector<std::optional<FrameShape>> shapes(graph.size());
  for (size_t i = 0; i < graph.size(); ++i) {
    const Node& node = graph[i];
    std::optional<FrameShape> shape = node.inputs.empty() ? FrameShape{picture} : shapes[node.inputs.front()];
    for (size_t k = 1; shape && k < node.inputs.size(); ++k) {
      const std::optional<FrameShape>& other = shapes[node.inputs[k]];
      other ? Join(*other, *shape) : shape.reset();
    }
    if (!shape || !node.stage) continue;
    try {
      descriptions[i].lines = node.stage->Describe(*shape);
      descriptions[i].problems = std::exchange(shape->problems, {});
      descriptions[i].effects = std::exchange(shape->effects, {});
      descriptions[i].passed = true;
      shapes[i] = std::move(shape);
    } catch (...) {
      descriptions[i].mistake = CurrentError().what();
    }
  }
  return descriptions;
}

void CheckFlow(Graph& graph, Diagnostics& diagnostics) {
  // No source may be opened, so sizes stand in. A stage must get through with one of them, which also sees to it that
  // every stage has been described before it runs.
  constexpr int kLong = Limits::kPictureSide;
  constexpr auto kShort = static_cast<int>(Limits::kPicturePixels / kLong);
  std::vector<std::string> mistakes(graph.size());
  std::vector<bool> passed(graph.size());
  for (const Size size : {Size{7680, 4320}, {kLong, kShort}, {kShort, kLong}, {6000, 6002}, {1920, 1080}, {320, 240}}) {
    const std::vector<NodeDescription> descriptions = DescribeGraph(graph, {size, PixelFormat::I420});
    for (size_t i = 0; i < graph.size(); ++i) {
      if (descriptions[i].passed) {
        passed[i] = true;
        graph[i].effects = descriptions[i].effects;
      }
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
  CheckGapsAreFilled(graph, diagnostics);
}

}  // namespace MxBase
