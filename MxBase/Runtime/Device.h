#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace MxBase {

class DeviceState;

struct DeviceOptions {
  /// 0 means one for each core that the process may use, going by its affinity and its cgroup's quota.
  int workers = 0;
  /// The most that the device pool may hold, in use and cached together. 0 means no cap.
  size_t poolCapBytes = 0;
  /// Makes the CPU behave like a separate card, so that a missing copy or wait shows: the host cannot touch its memory,
  /// new buffers hold NaN, and nothing runs until someone waits for it. MXBASE_CHECKING=1 sets it for every device.
  bool checking = false;
};

enum class MemoryKind {
  Device,
  Host,  ///< Staging memory: the host fills it, and a stream copies it to or from the device.
};

struct PoolStatistics {
  size_t bytesInUse = 0;
  size_t bytesCached = 0;
  size_t peakBytesInUse = 0;
  size_t requests = 0;
  /// The requests that the cache could not serve.
  size_t allocations = 0;
};

/// A handle to a device with its workers and memory pools. Copies refer to the same device. Thread-safe.
class Device {
 public:
  /// The names that Open accepts: "cpu:N" for each NUMA node that MXBASE_VISIBLE_DEVICES leaves, and "cpu" for all of
  /// those together; "cuda:N" for each GPU, and "cuda" for the first.
  static std::vector<std::string> Available();
  /// A device with workers and pools of its own. They last as long as any handle, stream or tensor of it.
  static Device Open(std::string_view name, const DeviceOptions& options = {});
  /// The CPU, opened on first use and shared by the whole process.
  static Device Default();
  /// The device of this thread's innermost DeviceScope, or else the default one.
  static Device Current();

  std::string Name() const;
  std::string Description() const;
  int Workers() const;
  PoolStatistics Statistics(MemoryKind kind = MemoryKind::Device) const;
  /// Gives cached memory back to the system.
  void TrimPools() const;

  bool operator==(const Device&) const = default;

  /// For the library's own use.
  DeviceState& State() const { return *state_; }

 private:
  explicit Device(std::shared_ptr<DeviceState> state) : state_(std::move(state)) {}

  std::shared_ptr<DeviceState> state_;
};

/// Makes a device this thread's current one until the scope ends.
class DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  Device device_;
  const Device* previous_;
};

}  // namespace MxBase
