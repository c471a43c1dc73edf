#pragma once

#include <optional>
#include <string>
#include <vector>

// The machine's CPU devices are its NUMA nodes: the cores that share one bank of memory.
namespace MxBase {

struct CpuNode {
  int number = 0;  ///< The machine's.
  std::vector<int> cores;
};

/// The nodes under `folder` that hold some of the `allowed` cores, with those cores. One node if the system lists none.
std::vector<CpuNode> ReadCpuNodes(const std::string& folder, const std::vector<int>& allowed);

/// Those that `list`, as in "1,0", names, in its order. Throws if it is wrong.
std::vector<CpuNode> ChooseCpuNodes(const std::vector<CpuNode>& nodes, const std::string& list);

/// This process's nodes, narrowed by MXBASE_VISIBLE_DEVICES. The user's number for each is its index.
std::vector<CpuNode> VisibleCpuNodes();

}  // namespace MxBase
