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
#include "MxBase/Runtime/Cuda/CudaBackend.h"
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

// `kind`, then `kind:0` and so on.
std::vector<std::string> NamesOf(std::string_view kind, size_t count) {
  std::vector<std::string> names;
  if (count > 0) names.emplace_back(kind);
  for (size_t i = 0; i < count; ++i) names.push_back(fmt::format("{}:{}", kind, i));
  return names;
}

std::unique_ptr<DeviceBackend> MakeBackend(const WorkerPool& workers, [[maybe_unused]] std::optional<int> gpu,
                                           bool checking) {
#ifdef MXBASE_WITH_CUDA
  if (gpu) return MakeCudaBackend(*gpu, workers, checking);
#endif
  return MakeCpuBackend(workers, checking);
}

GpuCensus Gpus() {
#ifdef MXBASE_WITH_CUDA
  return CountGpus();
#else
  return {.whyNone = "this build has no CUDA; build with `./mx build cuda`"};
#endif
}

}  // namespace

DeviceState::DeviceState(std::string name, std::vector<CpuNode> nodes, std::optional<int> gpu,
                         const DeviceOptions& options)
    : name_(std::move(name)),
      nodes_(std::move(nodes)),
      sharesHostMemory_(!gpu && !options.checking && !CheckingIsOn()),
      workers_(
          options.workers > 0 ? options.workers : std::min(UsableCores(), static_cast<int>(CoresOf(nodes_).size())),
          CoresOf(nodes_)),
      backend_(MakeBackend(workers_, gpu, options.checking || CheckingIsOn())),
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
  std::vector<std::string> names = NamesOf("cpu", VisibleCpuNodes().size());
  std::ranges::move(NamesOf("cuda", Gpus().count), std::back_inserter(names));
  return names;
}

Device Device::Open(std::string_view name, const DeviceOptions& options) {
  std::vector<CpuNode> nodes = VisibleCpuNodes();
  // The driver takes a while to start, so it is not asked when the CPU is wanted.
  const bool isGpu = name == "cuda" || name.starts_with("cuda:");
  const GpuCensus gpus = isGpu ? Gpus() : GpuCensus{};
  if (isGpu && gpus.count == 0) Fail(ErrorCode::Unsupported, "cannot open the device '{}': {}", name, gpus.whyNone);
  const std::vector<std::string> names = isGpu ? NamesOf("cuda", gpus.count) : NamesOf("cpu", nodes.size());
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw Error(ErrorCode::NotFound, UnknownName("device", name, Available()));
  if (options.workers < 0 || options.workers > Limits::kThreads) {
    Fail(ErrorCode::InvalidArgument, "a device takes 0 to {} workers, not {}", Limits::kThreads, options.workers);
  }
  const int number = static_cast<int>(found - names.begin()) - 1;
  if (!isGpu && number >= 0) nodes = {nodes.at(number)};
  const std::optional<int> gpu = isGpu ? std::optional(std::max(number, 0)) : std::nullopt;
  return Device(std::make_shared<DeviceState>(*found, std::move(nodes), gpu, options));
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
  if (state_->Backend().CudaOrdinal()) return state_->Backend().Description();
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
