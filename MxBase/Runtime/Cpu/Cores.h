#pragma once

#include <optional>
#include <string>
#include <vector>

namespace MxBase {

/// As in "AMD EPYC 9655", or "CPU" if the system does not tell.
std::string ProcessorName();

/// The numbers of the cores in this thread's affinity mask.
std::vector<int> AllowedCores();
/// Does nothing if `cores` is empty.
void KeepThreadTo(const std::vector<int>& cores);

/// The cores of this process's affinity mask, or fewer if its cgroup has a CPU quota.
int UsableCores();

/// The tightest CPU quota, in cores rounded up, of `group` and its parents in the cgroup tree mounted at `root`.
std::optional<int> CgroupQuota(const std::string& root, std::string group);

}  // namespace MxBase
