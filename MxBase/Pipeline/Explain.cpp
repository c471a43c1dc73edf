#include "MxBase/Pipeline/Explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/SingleOp/TuningStore.h"

namespace MxBase {
namespace {

constexpr ImageDesc kAssumedPicture{{1920, 1080}, PixelFormat::I420};

std::optional<ImageDesc> FirstPicture(const SourceSpec& source, const Device& device) {
  if (source.live) return std::nullopt;
  try {
    const Frame frame = MakeSource(source, device)->Read().frame;
    Stream stream(device);
    const Image picture = frame.finishDecoding ? frame.finishDecoding(stream) : frame.picture;
    stream.Synchronize();
    return picture.Empty() ? std::nullopt : std::optional(picture.Desc());
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::string ExplainPipeline(const Graph& graph, const std::vector<SourceSpec>& sources, const Device& device) {
  constexpr size_t kMostSourcesListed = 10;
  constexpr std::array kOrders{"parallel", "in order for each source", "in order across sources"};
  std::string text =
      fmt::format("device: {}, {} worker(s)\nsources: {}\n", device.Description(), device.Workers(), sources.size());
  for (size_t i = 0; i < std::min(sources.size(), kMostSourcesListed); ++i) {
    text += fmt::format("  {}: {}\n", sources[i].name, WithoutPasswords(sources[i].uri));
  }
  const std::optional<ImageDesc> seen = sources.empty() ? std::nullopt : FirstPicture(sources.front(), device);
  text += seen ? fmt::format("stages, for the first picture of '{}':\n", sources.front().name)
               : "stages, for an assumed picture:\n";

  const std::vector<NodeDescription> descriptions = DescribeGraph(graph, seen.value_or(kAssumedPicture));
  for (size_t i = 0; i + 1 < graph.size(); ++i) {
    const Node& node = graph[i];
    std::vector<std::string> inputs;
    for (const size_t input : node.inputs) inputs.push_back(graph[input].name);
    text += fmt::format("  {}{}{}  ({}{}{})\n", node.name, inputs.empty() ? "" : " <- ", Join(inputs),
                        kOrders.at(static_cast<size_t>(node.stage->GetOrder())), node.sources.empty() ? "" : "; only ",
                        Join(node.sources));
    for (const std::string& line : descriptions[i].lines) text += fmt::format("      {}\n", line);
    if (!descriptions[i].mistake.empty()) text += fmt::format("      would fail: {}\n", descriptions[i].mistake);
  }
  return text;
}

std::vector<Tuning> TunePipeline(const Graph& graph, const std::vector<SourceSpec>& sources, const Device& device,
                                 int runs) {
  constexpr size_t kMostSourcesRead = 16;
  std::vector<Tuning> tunings;
  for (size_t i = 0; i < std::clamp<size_t>(sources.size(), 1, kMostSourcesRead); ++i) {
    const std::optional<ImageDesc> seen = sources.empty() ? std::nullopt : FirstPicture(sources[i], device);
    for (const NodeDescription& node : DescribeGraph(graph, seen.value_or(kAssumedPicture))) {
      if (!node.mistake.empty()) throw Error(ErrorCode::InvalidArgument, node.mistake);
      for (const OpProblem& problem : node.problems) {
        if (std::ranges::count(tunings, ToString(problem), &Tuning::problem) == 0)
          tunings.push_back(TuneProblem(problem, device, runs));
      }
    }
  }
  return tunings;
}

}  // namespace MxBase
