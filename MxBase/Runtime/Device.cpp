#include "MxBase/Runtime/Device.h"

#include <algorithm>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Schema.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Runtime/Capture.h"
#include "MxBase/Runtime/Cpu/Cores.h"
#include "MxBase/Runtime/Cpu/CpuBackend.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

thread_local const Device* currentDevice = nullptr;

std::vector<int> CoresOf(const std::vector<CpuNode>& nodes) {
  std::vector<int> cores;
  for (const CpuNode& node : nodes) cores.insert(cores.end(), node.cores.begin(), node.cores.end());
  return cores;
}

bool CheckingIsOn() {
  const char* value = std::getenv("MXBASE_CHECKING");
  return value != nullptr && Param("MXBASE_CHECKING", Param::Type::Int, "").Range(0, 1).Check(value) == Value(1);
}

}  // namespace

DeviceState::DeviceState(std::string name, std::vector<CpuNode> nodes, const DeviceOptions& options)
    : name_(std::move(name)),
      nodes_(std::move(nodes)),
      sharesHostMemory_(!options.checking && !CheckingIsOn()),
      workers_(
          options.workers > 0 ? options.workers : std::min(UsableCores(), static_cast<int>(CoresOf(nodes_).size())),
          CoresOf(nodes_)),
      backend_(MakeCpuBackend(workers_, !sharesHostMemory_)),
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
  std::vector<std::string> names{"cpu"};
  for (size_t count = VisibleCpuNodes().size(); names.size() <= count;)
    names.push_back(fmt::format("cpu:{}", names.size() - 1));
  return names;
}

Device Device::Open(std::string_view name, const DeviceOptions& options) {
  const std::vector<std::string> names = Available();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw Error(ErrorCode::NotFound, UnknownName("device", name, names));
  if (options.workers < 0 || options.workers > Limits::kThreads) {
    Fail(ErrorCode::InvalidArgument, "a device takes 0 to {} workers, not {}", Limits::kThreads, options.workers);
  }
  std::vector<CpuNode> nodes = VisibleCpuNodes();
  if (found != names.begin()) nodes = {nodes.at(found - names.begin() - 1)};
  return Device(std::make_shared<DeviceState>(*found, std::move(nodes), options));
}

Device Device::Default() {
  static const Device device = Open("cpu");
  return device;
}

Device Device::Current() {
  return currentDevice != nullptr ? *currentDevice : Default();
}

std::string Device::Name() const {
  return state_->Name();
}

std::string Device::Description() const {
  std::vector<std::string> numbers;
  for (const CpuNode& node : state_->Nodes()) numbers.push_back(std::to_string(node.number));
  return fmt::format("{}, the machine's device {}{}", state_->Backend().Description(), Join(numbers, " and "),
                     state_->SharesHostMemory() ? "" : ", checking");
}

int Device::Workers() const {
  return state_->Workers().Count();
}

PoolStatistics Device::Statistics(MemoryKind kind) const {
  return state_->Pool(kind).Statistics();
}

void Device::TrimPools() const {
  CheckUnsafeCall("TrimPools");
  state_->Pool(MemoryKind::Device).Trim();
  state_->Pool(MemoryKind::Host).Trim();
}

DeviceScope::DeviceScope(Device device)
    : device_(std::move(device)), previous_(std::exchange(currentDevice, &device_)) {}

DeviceScope::~DeviceScope() {
  currentDevice = previous_;
}

}  // namespace MxBase
