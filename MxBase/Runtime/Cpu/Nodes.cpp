#include "MxBase/Runtime/Cpu/Nodes.h"

#include <algorithm>
#include <filesystem>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Runtime/Cpu/Cores.h"

namespace MxBase {

std::vector<CpuNode> ReadCpuNodes(const std::string& folder, const std::vector<int>& allowed) {
  std::vector<CpuNode> nodes;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const std::optional<double> number = name.starts_with("node") ? ParseNumber(name.substr(4)) : std::nullopt;
    if (!number) continue;
    CpuNode node{static_cast<int>(*number)};
    std::ranges::copy_if(allowed, std::back_inserter(node.cores), [&](int core) {
      return std::filesystem::exists(entry.path() / fmt::format("cpu{}", core), ignored);
    });
    if (!node.cores.empty()) nodes.push_back(std::move(node));
  }
  std::ranges::sort(nodes, {}, &CpuNode::number);
  return nodes.empty() ? std::vector{CpuNode{0, allowed}} : nodes;
}

std::vector<CpuNode> ChooseCpuNodes(const std::vector<CpuNode>& nodes, const std::string& list) {
  std::vector<CpuNode> chosen;
  for (const std::string& typed : Split(list, ',')) {
    const auto isNamed = [&](const CpuNode& node) { return ParseNumber(typed) == node.number; };
    const auto found = std::ranges::find_if(nodes, isNamed);
    if (std::ranges::any_of(chosen, isNamed))
      Fail(ErrorCode::InvalidArgument, "MXBASE_VISIBLE_DEVICES names '{}' twice", typed);
    if (found == nodes.end()) {
      std::vector<std::string> numbers;
      numbers.reserve(nodes.size());
      for (const CpuNode& node : nodes) numbers.push_back(std::to_string(node.number));
      Fail(ErrorCode::NotFound, "MXBASE_VISIBLE_DEVICES names '{}', but the devices that this process may use are: {}",
           typed, Join(numbers));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

std::vector<CpuNode> VisibleCpuNodes() {
  const std::vector<CpuNode> nodes = ReadCpuNodes("/sys/devices/system/node", AllowedCores());
  const char* list = std::getenv("MXBASE_VISIBLE_DEVICES");
  return list != nullptr ? ChooseCpuNodes(nodes, list) : nodes;
}

}  // namespace MxBase
