#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "MxBase/Runtime/Command.h"

// What a kind of device implements. Arguments are checked once, above this interface.
namespace MxBase {

class ModuleBackend;
struct LaunchConfig;

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

class EventBackend {
 public:
  virtual ~EventBackend() = default;
  /// False if the deadline came first.
  virtual bool Wait(Deadline deadline) = 0;
  /// Call it after a successful Wait.
  virtual void ThrowIfFailed() const = 0;
  /// Has some thread call `follower` later. False, and `follower` is dropped, if the work has ended already.
  virtual bool CallWhenDone(std::function<void()> follower) = 0;
};

/// Replays one captured graph on one stream, more cheaply than command by command.
class GraphBackend {
 public:
  virtual ~GraphBackend() = default;
  /// Each call has the same kernels, with tensors that may lie elsewhere. Nothing gets in between the commands.
  virtual void Submit(std::shared_ptr<const std::vector<Command>> commands) = 0;
  /// Whether its stream has gone. It does not keep that alive.
  virtual bool Orphaned() const = 0;
};

class StreamBackend {
 public:
  virtual ~StreamBackend() = default;
  virtual void Submit(Command command) = 0;
  virtual std::shared_ptr<EventBackend> Record() = 0;
  virtual void Wait(std::shared_ptr<EventBackend> event) = 0;
  /// Waits, with no deadline, for the work queued so far. The calling thread may do that work itself.
  virtual void Finish() = 0;
  virtual void ThrowIfFailed() const = 0;
  virtual void ClearFailure() = 0;
  /// Null if the device has nothing better than a Submit for each command.
  virtual std::shared_ptr<GraphBackend> CreateGraph() { return nullptr; }
};

enum class StreamStart {
  AtOnce,
  /// The work may be held until someone waits for it, so that the thread which queued it runs it on a warm cache.
  WhenAwaited,
};

class DeviceBackend {
 public:
  static constexpr size_t kAlignment = 512;

  virtual ~DeviceBackend() = default;
  virtual std::string Name() const = 0;
  virtual std::string Description() const = 0;
  /// CUDA's number for it, if it is a GPU.
  virtual std::optional<int> CudaOrdinal() const { return std::nullopt; }

  /// `bytes` is a multiple of kAlignment. Null if there is no memory left.
  virtual void* Allocate(size_t bytes, MemoryKind kind) = 0;
  virtual void Free(void* memory, MemoryKind kind) = 0;
  /// A pool is about to hand this block out, new or used.
  virtual void Issue(void* /*memory*/, size_t /*bytes*/) {}
  /// These two block.
  virtual void Zero(void* memory, size_t bytes) = 0;
  virtual void CopyNow(const Tensor& from, const Tensor& to) = 0;

  /// Copies the one input to the one output.
  virtual std::shared_ptr<const Kernel> CopyKernel() const = 0;
  /// Sets each element of the one output to the element at the start of the arguments.
  virtual std::shared_ptr<const Kernel> FillKernel() const = 0;

  /// As cuModuleLoadData. The binary is not empty, and lasts only for the call. Throws if it is not for this device.
  virtual std::shared_ptr<ModuleBackend> LoadModule(std::span<const std::byte> binary) = 0;
  /// The default for a launch: as many blocks as are sure to run at once.
  virtual int ConcurrentBlocks() const = 0;
  /// A kernel that calls the function on the command's tensors, and keeps the module loaded. Null if another kind of
  /// device loaded the module. Throws if the device cannot run such a launch.
  virtual std::shared_ptr<const Kernel> ModuleKernel(const std::shared_ptr<const ModuleBackend>& module, size_t entry,
                                                     const LaunchConfig& config) const = 0;

  virtual std::shared_ptr<StreamBackend> CreateStream(StreamStart start) = 0;
};

}  // namespace MxBase
