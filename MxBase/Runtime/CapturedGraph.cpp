#include "MxBase/Runtime/CapturedGraph.h"

#include <algorithm>
#include <map>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/Command.h"
#include "MxBase/Runtime/Stream.h"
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

}  // namespace

struct CapturedGraph::Recording {
  Device device;
  std::vector<Command> commands;
  /// The sizes of the storage that nothing but the graph refers to.
  std::map<const TensorStorage*, int64_t> intermediates;
};

CapturedGraph::CapturedGraph(const Device& device, std::vector<Command> commands) {
  Recording recording{device, std::move(commands)};
  std::map<const TensorStorage*, long> holders;
  ForEachTensor(recording.commands, [&](const Tensor& tensor) {
    const TensorStorage* storage = Internals::StorageOf(tensor);
    if (Internals::IsUnallocated(tensor) && ++holders[storage] == Internals::Holders(tensor)) {
      recording.intermediates[storage] = static_cast<int64_t>(storage->deferredBytes);
    }
  });
  recording_ = std::make_shared<Recording>(std::move(recording));
}

size_t CapturedGraph::CommandCount() const {
  return recording_->commands.size();
}

void CapturedGraph::Replay(Stream& stream, const std::vector<Rebinding>& rebindings) const {
  const Device& device = recording_->device;
  if (stream.GetDevice() != device)
    Fail(ErrorCode::InvalidArgument, "replay: the stream is on another device than the one that captured");
  for (const Rebinding& rebinding : rebindings) Check(rebinding, device);

  std::vector<Command> commands = recording_->commands;
  std::map<const TensorStorage*, Tensor> fresh;
  for (const auto& [storage, bytes] : recording_->intermediates)
    fresh[storage] = Internals::Deferred({{bytes}}, device);
  std::vector<bool> used(rebindings.size());
  ForEachTensor(commands, [&](Tensor& tensor) {
    if (const auto found = fresh.find(Internals::StorageOf(tensor)); found != fresh.end()) {
      const Tensor view = std::exchange(tensor, found->second);
      return Internals::Aim(tensor, view.Desc(), view.ByteStrides(), Internals::OffsetOf(view));
    }
    // A tensor that is named itself is not taken for a part of another.
    auto match = std::ranges::find_if(
        rebindings, [&](const Rebinding& other) { return Internals::SameView(tensor, other.captured); });
    if (match == rebindings.end()) match = rebindings.begin();
    while (match != rebindings.end() && !Rebind(tensor, *match)) ++match;
    if (match != rebindings.end()) used[match - rebindings.begin()] = true;
  });
  for (size_t i = 0; i < used.size(); ++i) {
    if (used[i] || rebindings[i].captured.Empty()) continue;
    Fail(ErrorCode::InvalidArgument, "replay: the graph does not use the tensor {} of rebinding {}",
         ToString(rebindings[i].captured.Desc()), i);
  }
  for (Command& command : commands) stream.Submit(std::move(command));
}

}  // namespace MxBase
