#pragma once

#include <optional>
#include <string>

namespace MxBase {

/// The cores of this process's affinity mask, or fewer if its cgroup has a CPU quota.
int UsableCores();

/// The tightest CPU quota, in cores rounded up, of `group` and its parents in the cgroup tree mounted at `root`.
std::optional<int> CgroupQuota(const std::string& root, std::string group);

}  // namespace MxBase
