#include "MxBase/SingleOp/Fuser.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/SingleOp/Gpu.h"
#include "MxBase/SingleOp/Tiling.h"
#include "MxBase/SingleOp/TuningStore.h"

namespace MxBase {
namespace {

using Internals = TensorInternals;

// Keeps the time to fuse in proportion to the number of launches.
constexpr size_t kLongestGroup = 32;

// Who reads each piece of work's output, and whether it must exist in memory.
class Uses {
 public:
  explicit Uses(const std::vector<Work>& list) : list_(list) {
    for (size_t i = 0; i < list.size(); ++i) {
      for (const Tensor& input : list[i].command.inputs) {
        Use& use = uses_[Internals::StorageOf(input)];
        use.inParts |= use.written == nullptr || !Internals::SameView(*use.written, input);
        use.lastReader = i;
        ++use.reads;
      }
      for (const Tensor& output : list[i].command.outputs) {
        Use& use = uses_[Internals::StorageOf(output)];
        use.inParts |= std::exchange(use.written, &output) != nullptr;
      }
    }
  }

  /// Empty if the output can be fused away.
  std::string WhyKept(size_t index) const {
    const Work& work = list_[index];
    const std::string& name = work.operators.back();
    if (work.command.outputs.size() != 1) return fmt::format("{} has several outputs", name);
    const Tensor& output = work.command.outputs[0];
    const Use& use = Of(index);
    if (use.reads == 0) return fmt::format("nothing in the scope reads the output of {}", name);
    if (use.inParts) return fmt::format("the output of {} is used in parts, or written twice", name);
    if (!Internals::IsUnallocated(output) || Internals::Holders(output) != 1 + use.reads)
      return fmt::format("the output of {} is kept", name);
    return {};
  }

  size_t LastReader(size_t index) const { return Of(index).lastReader; }

  bool FeedsOnlyTheNext(size_t index) const {
    return WhyKept(index).empty() && Of(index).reads == 1 && LastReader(index) == index + 1 &&
           list_[index + 1].command.inputs.size() == 1;
  }

 private:
  struct Use {
    const Tensor* written = nullptr;
    long reads = 0;
    size_t lastReader = 0;
    bool inParts = false;
  };

  const Use& Of(size_t index) const { return uses_.at(Internals::StorageOf(list_[index].command.outputs[0])); }

  const std::vector<Work>& list_;
  std::map<const TensorStorage*, Use> uses_;
};

// A fused pass starts to write before it has read everything. Only element for element is that harmless.
bool OverwritesAnInput(std::span<const Work> group, bool elementWise) {
  for (const Work& work : group) {
    for (const Tensor& input : work.command.inputs) {
      for (const Tensor& output : group.back().command.outputs) {
        if (Internals::MayOverlap(input, output) && !(elementWise && Internals::SameView(input, output))) return true;
      }
    }
  }
  return false;
}

// How many pieces of work one command stands for, and why the next stayed out.
struct Group {
  size_t count = 1;
  std::optional<Command> command;
  std::string variant;
  std::string refusal;
  std::string whyOnCpu{};
  std::string problems{};
  size_t mostPictures = 1;
};

Group ByRule(const std::vector<Work>& list, const Uses& uses, size_t first) {
  std::vector<OpProblem> chain;
  for (size_t i = first; i < list.size() && chain.size() < kLongestGroup && !list[i].op->forced; ++i) {
    if (i > first && (!uses.FeedsOnlyTheNext(i - 1) || OverwritesAnInput({&list[first], i - first + 1}, false))) break;
    chain.push_back(list[i].op->problem);
  }
  Group best;
  for (const FusionRule& rule : chain.size() > 1 ? std::span(Operators().fusionRules) : std::span<const FusionRule>()) {
    const Fusion fusion = rule.fuse(chain);
    const size_t count = std::max<size_t>(fusion.count, 1);
    if (count < best.count) continue;
    best = {count, Command{fusion.offer.kernel, list[first].command.inputs, list[first + count - 1].command.outputs},
            rule.name, fusion.offer.refusal};
  }
  return best;
}

constexpr const char* kReadLater = "a later operator reads an intermediate result too";
constexpr const char* kOverlaps = "the output overlaps an input";

bool IsReadLater(const Uses& uses, size_t first, size_t last) {
  for (size_t i = first; i < last; ++i) {
    if (uses.LastReader(i) > last) return true;
  }
  return false;
}

// Empty if work `index` may share a GPU's kernel with what follows it.
std::string WhyNoGpuKernel(const std::vector<Work>& list, const Uses& uses, size_t index) {
  if (std::string reason = uses.WhyKept(index); !reason.empty()) return reason;
  for (const Work* work : {&list[index], &list[index + 1]}) {
    if (work->op->forced) return fmt::format("a variant of {} was named", work->operators.back());
    if (!work->op->problem.op->prepareForGpu) {
      return work->operators.back() + (work->whyOnCpu.empty() ? " has a kernel of its own" : " runs on the CPU");
    }
  }
  return {};
}

// Also lists the tensors that come from outside them.
std::vector<FusionNode> NodesOf(std::span<const Work> members, std::vector<const Tensor*>& outerInputs) {
  std::vector<FusionNode> nodes;
  for (const Work& work : members) {
    const auto earlier = members.first(nodes.size());
    FusionNode& node = nodes.emplace_back(FusionNode{&work.op->problem});
    for (const Tensor& input : work.command.inputs) {
      const auto writer = std::ranges::find_if(
          earlier, [&](const Work& other) { return Internals::SameView(other.command.outputs[0], input); });
      node.writers.push_back(writer == earlier.end() ? FusionNode::kOutside
                                                     : static_cast<int>(writer - earlier.begin()));
      if (writer == earlier.end()) outerInputs.push_back(&input);
    }
  }
  return nodes;
}

Group ByGpuKernel(const std::vector<Work>& list, const Uses& uses, size_t first) {
  Group group{.variant = kCudaVariant};
  size_t last = first;
  while (last + 1 < list.size() && (group.refusal = WhyNoGpuKernel(list, uses, last)).empty() &&
         last + 1 - first < kLongestGroup)
    ++last;
  if (last + 1 < list.size() && group.refusal.empty())
    group.refusal = fmt::format("at most {} operators share a kernel", kLongestGroup);
  for (; last > first; --last) {
    if (IsReadLater(uses, first, last)) {
      group.refusal = kReadLater;
      continue;
    }
    const std::span<const Work> members(&list[first], last - first + 1);
    std::vector<const Tensor*> inputs;
    const GpuFusion fusion = Operators().fuseForGpu(NodesOf(members, inputs));
    if (!fusion.offer.kernel || OverwritesAnInput(members, fusion.elementWise)) {
      group.refusal = fusion.offer.kernel ? kOverlaps : fusion.offer.refusal;
      continue;
    }
    group.count = members.size();
    group.command = {fusion.offer.kernel, {}, members.back().command.outputs};
    for (const Tensor* input : inputs) group.command->inputs.push_back(*input);
    group.mostPictures = fusion.mostAtOnce;
    for (const Work& work : members) group.problems += fusion.mostAtOnce > 1 ? ToString(work.op->problem) : "";
    break;
  }
  return group;
}

bool AnyOverlap(const std::vector<Tensor>& some, const std::vector<Tensor>& others) {
  return std::ranges::any_of(some, [&](const Tensor& one) {
    return std::ranges::any_of(others, [&](const Tensor& other) { return Internals::MayOverlap(one, other); });
  });
}

bool CanJoin(const Work& batch, const Work& next) {
  const Command& a = batch.command;
  const Command& b = next.command;
  return batch.pictures < batch.mostPictures && batch.problems == next.problems && !AnyOverlap(a.outputs, b.inputs) &&
         !AnyOverlap(b.outputs, a.inputs) && !AnyOverlap(a.outputs, b.outputs);
}

// A launch costs about as much as a pass over one picture, so like passes that are independent share one.
std::vector<Work> JoinPictures(std::vector<Work> list) {
  std::vector<Work> joined;
  for (Work& work : list) {
    if (joined.empty() || !CanJoin(joined.back(), work)) {
      joined.push_back(std::move(work));
      continue;
    }
    Work& batch = joined.back();
    std::ranges::move(work.command.inputs, std::back_inserter(batch.command.inputs));
    std::ranges::move(work.command.outputs, std::back_inserter(batch.command.outputs));
    batch.whyNotFusedWithNext = std::move(work.whyNotFusedWithNext);
    ++batch.pictures;
  }
  return joined;
}

// Empty if work `index` may share tiles with what follows it.
std::string WhyNoTiles(const std::vector<Work>& list, const Uses& uses, size_t index) {
  if (IsGpuKernel(*list[index].command.kernel) || IsGpuKernel(*list[index + 1].command.kernel))
    return list[index].whyNotFusedWithNext;
  if (std::string reason = uses.WhyKept(index); !reason.empty()) return reason;
  for (const Work* work : {&list[index], &list[index + 1]}) {
    if (work->op && work->op->forced) return fmt::format("a variant of {} was named", work->operators.back());
    if (work->command.kernel->GetLocality() == Kernel::Locality::Whole) {
      const std::string& ruleRefusal = list[index].whyNotFusedWithNext;
      return fmt::format("{}{}{} cannot work tile by tile", ruleRefusal, ruleRefusal.empty() ? "" : ", and ",
                         work->operators.back());
    }
  }
  return {};
}

Group ByTiles(const std::vector<Work>& list, const Uses& uses, size_t first) {
  Group group{.variant = "tiles", .whyOnCpu = list[first].whyOnCpu};
  size_t last = first;
  while (last + 1 < list.size() && (group.refusal = WhyNoTiles(list, uses, last)).empty() &&
         last + 1 - first < kLongestGroup)
    ++last;
  if (last + 1 < list.size() && group.refusal.empty())
    group.refusal = fmt::format("at most {} kernels share their tiles", kLongestGroup);
  for (; last > first; --last) {
    const std::span<const Work> members(&list[first], last - first + 1);
    std::vector<const Command*> commands;
    for (const Work& member : members) commands.push_back(&member.command);
    if (IsReadLater(uses, first, last)) {
      group.refusal = kReadLater;
    } else if (OverwritesAnInput(members, IsElementWise(commands))) {
      group.refusal = kOverlaps;
    } else if (Tiling tiling = Tile(commands); !tiling.command) {
      group.refusal = tiling.refusal;
    } else {
      group.count = members.size();
      group.command = std::move(tiling.command);
      break;
    }
  }
  return group;
}

// The uses are counted by handles, so no tensor of the list may be copied or moved until every group has been found. A
// group's own command holds only tensors that are its inputs or outputs, whose fate is settled by then.
std::vector<Work> Regroup(std::vector<Work> list, Group (*find)(const std::vector<Work>&, const Uses&, size_t)) {
  const Uses uses(list);
  std::vector<Group> groups;
  for (size_t first = 0; first < list.size(); first += groups.back().count) groups.push_back(find(list, uses, first));

  std::vector<Work> fused;
  auto member = list.begin();
  for (Group& group : groups) {
    Work& work = fused.emplace_back(std::move(*member++));
    for (size_t i = 1; i < group.count; ++i, ++member)
      work.operators.insert(work.operators.end(), member->operators.begin(), member->operators.end());
    if (group.count > 1) {
      work = {.command = std::move(*group.command),
              .operators = std::move(work.operators),
              .variant = group.variant,
              .whyOnCpu = group.whyOnCpu,
              .problems = group.problems,
              .mostPictures = group.mostPictures};
    }
    work.whyNotFusedWithNext = member == list.end() ? "" : group.refusal;
  }
  return fused;
}

}  // namespace

std::vector<Work> Fuse(std::vector<Work> launches) {
  if (launches.empty()) return launches;
  const DeviceScope scope(launches[0].op->device);
  launches = Regroup(std::move(launches), TakesGpuKernels(Device::Current()) ? &ByGpuKernel : &ByRule);
  return JoinPictures(Regroup(std::move(launches), &ByTiles));
}

}  // namespace MxBase
