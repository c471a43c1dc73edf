#include "MxBase/Pipeline/Graph/Explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Pipeline/Sources/Source.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/SingleOp/TuningStore.h"

namespace MxBase {
namespace {

constexpr ImageDesc kAssumedPicture{{1920, 1080}, PixelFormat::I420};

struct Seen {
  ImageDesc picture = kAssumedPicture;
  bool real = false;
  bool decodedOnCard = false;
};

Seen FirstPicture(const std::vector<SourceSpec>& sources, size_t index, const Device& device) {
  if (sources.empty() || sources[index].live) return {};
  try {
    const Frame frame = MakeSource(sources[index], device)->Read().frame;
    Stream stream(device);
    const auto& finish = frame.attachments.Get<PendingDecode>().finish;
    const Image picture = finish ? finish(stream) : frame.picture;
    stream.Synchronize();
    if (picture.Empty()) return {};
    return {picture.Desc(), true, !frame.picture.Empty() && frame.picture.Planes()[0].Memory() == MemoryKind::Device};
  } catch (const Error&) {
    return {};
  }
}

// As the stages that run models do.
bool TellsPlace(const std::string& line) {
  return line.starts_with("on the ");
}

const char* WhereItIsDecoded(const Seen& seen) {
  if (!seen.real) return "on the GPU if that can decode the stream; else on the CPU, and uploaded once";
  return seen.decodedOnCard ? "on the GPU" : "on the CPU, and uploaded once";
}

}  // namespace

std::string ExplainPipeline(const Graph& graph, const std::vector<SourceSpec>& sources, const Device& device,
                            const Audience& audience) {
  constexpr size_t kMostSourcesListed = 10;
  constexpr std::array kOrders{"parallel", "in order for each source", "in order across sources"};
  std::string text =
      fmt::format("device: {}, {} worker(s)\nsources: {}\n", device.Description(), device.Workers(), sources.size());
  for (size_t i = 0; i < std::min(sources.size(), kMostSourcesListed); ++i) {
    text += fmt::format("  {}: {}\n", sources[i].name, WithoutPasswords(sources[i].uri));
    if (const std::string sleep = RuleOnSleep(graph, sources[i], audience).description; !sleep.empty())
      text += fmt::format("      {}\n", sleep);
  }
  const Seen seen = FirstPicture(sources, 0, device);
  text += seen.real ? fmt::format("stages, for the first picture of '{}':\n", sources.front().name)
                    : "stages, for an assumed picture:\n";

  std::vector<NodeDescription> descriptions = DescribeGraph(graph, seen.picture);
  if (device.State().Backend().CudaOrdinal()) {
    descriptions.front().lines.emplace_back(WhereItIsDecoded(seen));
    for (size_t i = 1; i < graph.size(); ++i) {
      std::vector<std::string>& lines = descriptions[i].lines;
      if (std::ranges::none_of(lines, &TellsPlace))
        lines.emplace_back(descriptions[i].problems.empty() ? "on the CPU"
                                                            : "on the GPU, unless a line above says otherwise");
    }
  }
  for (size_t i = 0; i + 1 < graph.size(); ++i) {
    const Node& node = graph[i];
    std::vector<std::string> inputs;
    for (const size_t input : node.inputs) inputs.push_back(graph[input].name);
    text += fmt::format("  {}{}{}  ({}{}{})\n", node.name, inputs.empty() ? "" : " <- ", Join(inputs),
                        kOrders.at(static_cast<size_t>(node.Is().order)), node.sources.empty() ? "" : "; only ",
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
    for (const NodeDescription& node : DescribeGraph(graph, FirstPicture(sources, i, device).picture)) {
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
