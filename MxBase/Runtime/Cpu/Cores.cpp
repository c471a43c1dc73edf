#include "MxBase/Runtime/Cpu/Cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

namespace MxBase {
namespace {

std::optional<int> QuotaOf(const std::string& folder) {
  double quota = 0;
  double period = 0;
  // Version 2 writes "max" for no quota, which does not read as a number; version 1 writes -1.
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::ceil(quota / period));
}

}  // namespace

std::optional<int> CgroupQuota(const std::string& root, std::string group) {
  std::optional<int> tightest;
  while (true) {
    if (const auto quota = QuotaOf(root + group)) tightest = std::min(*quota, tightest.value_or(*quota));
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos) return tightest;
    group.resize(slash);
  }
}

std::string ProcessorName() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(": ") + 2);
  }
  return "CPU";
}

std::vector<int> AllowedCores() {
  cpu_set_t mask;
  const bool known = sched_getaffinity(0, sizeof mask, &mask) == 0;
  std::vector<int> cores;
  for (int core = 0; core < (known ? CPU_SETSIZE : static_cast<int>(std::thread::hardware_concurrency())); ++core) {
    if (!known || CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

void KeepThreadTo(const std::vector<int>& cores) {
  cpu_set_t mask{};
  for (const int core : cores) CPU_SET(core, &mask);
  if (!cores.empty()) sched_setaffinity(0, sizeof mask, &mask);
}

int UsableCores() {
  auto cores = static_cast<int>(AllowedCores().size());
  // Each line is "ID:CONTROLLERS:GROUP". Version 2 names no controllers, and is mounted at the top.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(std::getline(std::getline(groups, id, ':'), controllers, ':'), group);) {
    cores = std::min(cores, CgroupQuota("/sys/fs/cgroup/" + controllers, group).value_or(cores));
  }
  return std::max(cores, 1);
}

}  // namespace MxBase
