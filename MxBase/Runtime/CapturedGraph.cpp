#include "MxBase/Runtime/CapturedGraph.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/Command.h"
#include "MxBase/Runtime/Stream.h"
#include "MxBase/Runtime/StreamState.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

using Internals = TensorInternals;

template <typename Commands, typename Function>
void ForEachTensor(Commands& commands, const Function& function) {
  for (auto& command : commands) {
    for (auto& tensor : command.inputs) function(tensor);
    for (auto& tensor : command.outputs) function(tensor);
  }
}

void Check(const CapturedGraph::Rebinding& rebinding, const Device& device) {
  const auto& [captured, replacement] = rebinding;
  if (captured.Desc() != replacement.Desc()) {
    Fail(ErrorCode::InvalidArgument, "replay: {} cannot stand in for {}", ToString(replacement.Desc()),
         ToString(captured.Desc()));
  }
  if (!replacement.Empty() && replacement.Memory() == MemoryKind::Device && replacement.GetDevice() != device) {
    Fail(ErrorCode::InvalidArgument, "replay: the replacement for {} is on another device", ToString(captured.Desc()));
  }
  if (KernelCanUse(captured, device) && !KernelCanUse(replacement, device)) {
    Fail(ErrorCode::InvalidArgument,
         "replay: the replacement for {} must be device memory with no gaps after its first axis",
         ToString(captured.Desc()));
  }
}

// False if `tensor` lies elsewhere.
bool Rebind(Tensor& tensor, const CapturedGraph::Rebinding& rebinding) {
  const auto& [captured, replacement] = rebinding;
  if (Internals::SameView(tensor, captured)) {
    tensor = replacement;
    return true;
  }
  if (Internals::StorageOf(tensor) != Internals::StorageOf(captured) || !Internals::MayOverlap(tensor, captured))
    return false;
  // The span of a strided tensor also covers its neighbors, so there a view cannot be told from them.
  if (!Internals::Contains(captured, tensor) || !captured.IsContiguous() || !replacement.IsContiguous()) {
    Fail(ErrorCode::InvalidArgument,
         "replay: the graph uses {}, which overlaps the rebound {}; rebind one contiguous tensor that holds both",
         ToString(tensor.Desc()), ToString(captured.Desc()));
  }
  const Tensor view = std::exchange(tensor, replacement);
  Internals::Aim(tensor, view.Desc(), view.ByteStrides(),
                 Internals::OffsetOf(replacement) + Internals::OffsetOf(view) - Internals::OffsetOf(captured));
  return true;
}

void RebindAll(std::vector<Command>& commands, const std::vector<CapturedGraph::Rebinding>& rebindings) {
  std::vector<bool> used(rebindings.size());
  ForEachTensor(commands, [&](Tensor& tensor) {
    // A tensor that is named itself is not taken for a part of another.
    auto match = std::ranges::find_if(
        rebindings, [&](const CapturedGraph::Rebinding& other) { return Internals::SameView(tensor, other.captured); });
    if (match == rebindings.end()) match = rebindings.begin();
    while (match != rebindings.end() && !Rebind(tensor, *match)) ++match;
    if (match != rebindings.end()) used[match - rebindings.begin()] = true;
  });
  for (size_t i = 0; i < used.size(); ++i) {
    if (used[i] || rebindings[i].captured.Empty()) continue;
    Fail(ErrorCode::InvalidArgument, "replay: the graph does not use the tensor {} of rebinding {}",
         ToString(rebindings[i].captured.Desc()), i);
  }
}

// The commands run one after the other, so one workspace serves them all.
void ShareWorkspace(std::vector<Command>& commands, const Device& device) {
  const auto need = [](const Command& command) { return static_cast<int64_t>(command.kernel->WorkspaceBytes()); };
  int64_t most = 0;
  for (const Command& command : commands) most = std::max(most, need(command));
  const Tensor workspace({{most}}, device);
  for (Command& command : commands) {
    if (need(command) > 0) command.workspace = workspace.Slice(0, 0, need(command));
  }
}

// A back end's graph for one stream. Replays there follow each other, so they can use the same intermediates, and a
// CUDA graph stays valid only as long as its addresses do.
struct Resident {
  std::shared_ptr<GraphBackend> graph;
  std::shared_ptr<const std::vector<Command>> commands;
};

}  // namespace

struct CapturedGraph::Recording {
  Recording(Device on, std::vector<Command> captured) : device(std::move(on)), commands(std::move(captured)) {
    std::map<const TensorStorage*, long> holders;
    ForEachTensor(commands, [&](const Tensor& tensor) {
      const TensorStorage* storage = Internals::StorageOf(tensor);
      if (Internals::IsUnallocated(tensor) && ++holders[storage] == Internals::Holders(tensor)) {
        intermediates[storage] = static_cast<int64_t>(storage->deferredBytes);
      }
    });
  }

  std::vector<Command> WithNewIntermediates() const {
    std::map<const TensorStorage*, Tensor> fresh;
    for (const auto& [storage, bytes] : intermediates) fresh[storage] = Internals::Deferred({{bytes}}, device);
    std::vector<Command> copies = commands;
    ForEachTensor(copies, [&](Tensor& tensor) {
      const auto found = fresh.find(Internals::StorageOf(tensor));
      if (found == fresh.end()) return;
      const Tensor view = std::exchange(tensor, found->second);
      Internals::Aim(tensor, view.Desc(), view.ByteStrides(), Internals::OffsetOf(view));
    });
    return copies;
  }

  /// Empty if the back end has no graphs.
  Resident On(StreamBackend& stream) const {
    const std::scoped_lock lock(mutex);
    const auto found = residents.find(&stream);
    if (found != residents.end() && !found->second.graph->Orphaned()) return found->second;
    std::shared_ptr<GraphBackend> graph = stream.CreateGraph();
    if (!graph) return {};
    std::erase_if(residents, [](const auto& entry) { return entry.second.graph->Orphaned(); });
    const auto own = std::make_shared<std::vector<Command>>(WithNewIntermediates());
    ShareWorkspace(*own, device);
    return residents[&stream] = {std::move(graph), own};
  }

  Device device;
  std::vector<Command> commands;
  /// The sizes of the storage that nothing but the graph refers to.
  std::map<const TensorStorage*, int64_t> intermediates;
  mutable std::mutex mutex;
  mutable std::map<const StreamBackend*, Resident> residents;
};

CapturedGraph::CapturedGraph(const Device& device, std::vector<Command> commands)
    : recording_(std::make_shared<Recording>(device, std::move(commands))) {}

size_t CapturedGraph::CommandCount() const {
  return recording_->commands.size();
}

void CapturedGraph::Replay(Stream& stream, const std::vector<Rebinding>& rebindings) const {
  const Device& device = recording_->device;
  if (stream.GetDevice() != device)
    Fail(ErrorCode::InvalidArgument, "replay: the stream is on another device than the one that captured");
  for (const Rebinding& rebinding : rebindings) Check(rebinding, device);

  StreamState& state = stream.State();
  std::unique_lock lock(state.mutex);
  if (state.held) state.held->Release("a replay");
  Resident resident = state.Capturing() == nullptr ? recording_->On(*state.backend) : Resident{};
  lock.unlock();

  if (!resident.graph) {
    std::vector<Command> commands = recording_->WithNewIntermediates();
    RebindAll(commands, rebindings);
    for (Command& command : commands) stream.Submit(std::move(command));
    return;
  }
  if (!rebindings.empty()) {
    const auto rebound = std::make_shared<std::vector<Command>>(*resident.commands);
    RebindAll(*rebound, rebindings);
    resident.commands = rebound;
  }
  ForEachTensor(*resident.commands, [](const Tensor& tensor) {
    if (Internals::IsUnallocated(tensor)) Internals::StorageOf(tensor)->Base();
  });
  resident.graph->Submit(std::move(resident.commands));
}

}  // namespace MxBase
