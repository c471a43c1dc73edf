#include "MxBase/Runtime/Device.h"

#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Runtime/Cpu/Cores.h"
#include "MxBase/Runtime/Cpu/CpuBackend.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

thread_local const Device* currentDevice = nullptr;

}  // namespace

DeviceState::DeviceState(const DeviceOptions& options)
    : workers_(options.workers > 0 ? options.workers : UsableCores()),
      backend_(MakeCpuBackend(workers_)),
      devicePool_(*backend_, MemoryKind::Device, options.poolCapBytes),
      hostPool_(*backend_, MemoryKind::Host, 0) {}

std::shared_ptr<StreamBackend> DeviceState::TakeSharedStream() {
  const std::scoped_lock lock(mutex_);
  if (idleStreams_.empty()) return backend_->CreateStream(StreamStart::WhenAwaited);
  std::shared_ptr<StreamBackend> stream = std::move(idleStreams_.back());
  idleStreams_.pop_back();
  return stream;
}

void DeviceState::ReturnSharedStream(std::shared_ptr<StreamBackend> stream) {
  const std::scoped_lock lock(mutex_);
  idleStreams_.push_back(std::move(stream));
}

std::vector<std::string> Device::Available() {
  return {"cpu"};
}

Device Device::Open(std::string_view name, const DeviceOptions& options) {
  if (name != "cpu") throw Error(ErrorCode::NotFound, UnknownName("device", name, Available()));
  if (options.workers < 0 || options.workers > Limits::kThreads) {
    Fail(ErrorCode::InvalidArgument, "a device takes 0 to {} workers, not {}", Limits::kThreads, options.workers);
  }
  return Device(std::make_shared<DeviceState>(options));
}

Device Device::Default() {
  static const Device device = Open("cpu");
  return device;
}

Device Device::Current() {
  return currentDevice != nullptr ? *currentDevice : Default();
}

std::string Device::Name() const {
  return state_->Backend().Name();
}

std::string Device::Description() const {
  return state_->Backend().Description();
}

int Device::Workers() const {
  return state_->Workers().Count();
}

PoolStatistics Device::Statistics(MemoryKind kind) const {
  return state_->Pool(kind).Statistics();
}

void Device::TrimPools() const {
  state_->Pool(MemoryKind::Device).Trim();
  state_->Pool(MemoryKind::Host).Trim();
}

DeviceScope::DeviceScope(Device device)
    : device_(std::move(device)), previous_(std::exchange(currentDevice, &device_)) {}

DeviceScope::~DeviceScope() {
  currentDevice = previous_;
}

}  // namespace MxBase
