#include "MxBase/Runtime/KernelModule.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cctype>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Runtime/Capture.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/ModuleBackend.h"

namespace MxBase {
namespace {

constexpr ErrorCode kInvalid = ErrorCode::InvalidArgument;

// Version 1.0 of NumPy's format.
std::string NpyHeader(const TensorDesc& desc) {
  static_assert(std::endian::native == std::endian::little);
  const bool floating = desc.type == DataType::Float16 || desc.type == DataType::Float32;
  const char* kind = desc.type == DataType::UInt8 ? "|u" : floating ? "<f" : "<i";
  std::string shape;
  for (const int64_t extent : desc.shape) shape += fmt::format("{},", extent);
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({})}}", kind, SizeOf(desc.type), shape);
  constexpr size_t kPreamble = 10;
  text.append(63 - (kPreamble + text.size()) % 64, ' ');
  text += '\n';
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(text.size() % 256) + static_cast<char>(text.size() / 256) +
         text;
}

void Dump(std::span<const Tensor> tensors, const std::string& prefix) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    std::string bytes = NpyHeader(tensor.Desc());
    const size_t start = bytes.size();
    bytes.resize(start + tensor.Desc().ByteSize());
    if (!tensor.Empty()) {
      // Not CopyToHost, which is for callers outside a stream.
      const Device& device = tensor.GetDevice();
      device.State().Backend().CopyNow(tensor, Tensor::Borrow(&bytes[start], tensor.Desc(), device));
    }
    OutputFile file(fmt::format("{}{}.npy", prefix, i), OutputFile::Mode::Replace);
    file.Write(bytes);
    file.Close();
  }
}

// What a launch does on every back end: the log, the dumps, and the function's name in errors.
class Observer {
 public:
  Observer(std::string name, const LaunchConfig& config)
      : name_(std::move(name)),
        options_(config.options),
        hostBytes_(config.hostArguments.size()),
        slots_(config.slots.size()),
        deviceArguments_(config.deviceArguments) {}

  // `await` brings the tensors up to date for a dump.
  template <typename Run, typename Await>
  void Around(const Command& command, const Run& run, const Await& await) const {
    const std::string dump = options_.dumpFolder.empty() ? "" : NextDumpPrefix();
    if (LogEnabled(LogLevel::Debug)) LogRun(command, dump);
    try {
      const size_t inputs = command.inputs.size() - (deviceArguments_ ? 1 : 0);
      if (dump.empty()) return run();
      await();
      Dump(std::span(command.inputs).first(inputs), dump + "input");
      run();
      await();
      Dump(command.outputs, dump + "output");
    } catch (const Error& error) {
      Fail(error.Code(), "kernel '{}': {}", name_, error.what());
    }
  }

 private:
  std::string NextDumpPrefix() const {
    // Counted for the whole process, so that neither replays nor modules with like names overwrite each other.
    static std::atomic<uint64_t> runs = 0;
    std::string name = name_;
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return fmt::format("{}/{}-{:06}-", options_.dumpFolder, name, runs++);
  }

  void LogRun(const Command& command, const std::string& dump) const {
    Log(LogLevel::Debug,
        "kernel '{}': {} block(s) from {}, {} bytes of scratch each, {}cooperative, {}, arguments: {}, dump: {}", name_,
        options_.blocks, options_.blockOffset, options_.scratchBytes, options_.cooperative ? "" : "not ",
        options_.timeLimit.count() == 0 ? "no time limit"
                                        : fmt::format("time limit {} s", ToSeconds(options_.timeLimit)),
        deviceArguments_ ? fmt::format("{} device bytes", command.inputs.back().Desc().ByteSize())
                         : fmt::format("{} host bytes with {} slot(s)", hostBytes_, slots_),
        dump.empty() ? "none" : dump + "*.npy");
  }

  std::string name_;
  LaunchOptions options_;
  size_t hostBytes_;
  size_t slots_;
  bool deviceArguments_;
};

class ObservedLaunch final : public Kernel {
 public:
  ObservedLaunch(std::shared_ptr<const Kernel> inner, Observer observer)
      : inner_(std::move(inner)), observer_(std::move(observer)) {}

  size_t WorkspaceBytes() const override { return inner_->WorkspaceBytes(); }
  void Run(const Command& command) const override {
    observer_.Around(command, [&] { inner_->Run(command); }, [] {});
  }

 private:
  std::shared_ptr<const Kernel> inner_;
  Observer observer_;
};

class ObservedGpuLaunch final : public CudaKernel {
 public:
  ObservedGpuLaunch(std::shared_ptr<const GpuLaunch> inner, Observer observer)
      : inner_(std::move(inner)), observer_(std::move(observer)) {}

  bool CanBeCaptured() const override { return inner_->CanBeCaptured(); }
  void Launch(const Command& command, CUstream_st* stream) const override {
    observer_.Around(command, [&] { inner_->Launch(command, stream); }, [&] { inner_->Await(stream); });
  }

 private:
  std::shared_ptr<const GpuLaunch> inner_;
  Observer observer_;
};

void CheckOptions(const std::string& name, const LaunchOptions& options) {
  if (options.blocks < 0 || options.blockOffset < 0) {
    Fail(kInvalid, "kernel '{}': the block count and offset must be at least 0, not {} and {}", name, options.blocks,
         options.blockOffset);
  }
  if (options.scratchBytes > Limits::kBlockScratchBytes) {
    Fail(kInvalid, "kernel '{}': {} bytes of scratch for each block are past the limit of {}", name,
         options.scratchBytes, Limits::kBlockScratchBytes);
  }
  if (options.timeLimit.count() < 0) {
    Fail(kInvalid, "kernel '{}': the time limit must be at least 0, not {} s", name, ToSeconds(options.timeLimit));
  }
}

void CheckArguments(const std::string& name, const KernelArguments& arguments) {
  const size_t size = arguments.host.size();
  if (size > 0 && !arguments.device.Empty()) {
    Fail(kInvalid, "kernel '{}': arguments come from the host or from the device, not from both", name);
  }
  if (!arguments.device.IsContiguous()) {
    Fail(kInvalid, "kernel '{}': the argument tensor must be contiguous, but {} is strided", name,
         ToString(arguments.device.Desc()));
  }
  for (const auto& [at, target] : arguments.slots) {
    if (at % sizeof(void*) != 0 || at > size || size - at < sizeof(void*)) {
      Fail(kInvalid, "kernel '{}': a slot must lie at a multiple of {} inside the {} bytes of arguments, not at {}",
           name, sizeof(void*), size, at);
    }
    if (target > size) {
      Fail(kInvalid, "kernel '{}': the slot at {} points to byte {}, but the arguments have {}", name, at, target,
           size);
    }
  }
}

// Null if a kernel on `device` can use the tensor.
const char* WrongPlace(const Tensor& tensor, const Device& device) {
  if (tensor.Empty()) return nullptr;
  if (tensor.Memory() != MemoryKind::Device) return "in host memory; copy it to the device first";
  return tensor.GetDevice() == device ? nullptr : "on another device than the stream";
}

void CheckPlaces(const std::string& name, const char* role, const std::vector<Tensor>& tensors, const Device& device) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    const char* place = WrongPlace(tensors[i], device);
    if (place != nullptr) Fail(kInvalid, "kernel '{}': {} {} is {}", name, role, i, place);
  }
}

void CheckEntries(const std::vector<ModuleBackend::Entry>& entries) {
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    for (const ModuleBackend::Entry& earlier : std::span(entries.begin(), entry)) {
      if (earlier.name == entry->name) Fail(kInvalid, "it has two functions named '{}'", entry->name);
      if (entry->tilingKey && earlier.tilingKey == entry->tilingKey) {
        Fail(kInvalid, "'{}' and '{}' both have the tiling key {}", earlier.name, entry->name, *entry->tilingKey);
      }
    }
  }
}

}  // namespace

static_assert(MX_MAX_RANK == Shape::kMaxRank);
static_assert(DataType{MX_UINT8} == DataType::UInt8 && DataType{MX_INT32} == DataType::Int32 &&
              DataType{MX_INT64} == DataType::Int64 && DataType{MX_FLOAT16} == DataType::Float16 &&
              DataType{MX_FLOAT32} == DataType::Float32);

MxTensor ViewOf(const Tensor& tensor) {
  MxTensor view{tensor.Data(), static_cast<uint32_t>(tensor.Type()), static_cast<uint32_t>(tensor.GetShape().Rank())};
  std::ranges::copy(tensor.GetShape(), view.shape);
  std::ranges::copy(tensor.ByteStrides(), view.byteStrides);
  return view;
}

void CheckCooperative(const LaunchOptions& options, int concurrentBlocks) {
  if (!options.cooperative || options.blocks <= concurrentBlocks) return;
  Fail(kInvalid, "a cooperative launch has {} blocks, but the device runs only {} at once", options.blocks,
       concurrentBlocks);
}

const std::string& KernelFunction::Name() const {
  return module_->entries[entry_].name;
}

std::shared_ptr<const Kernel> KernelFunction::Prepare(const Device& device, const KernelArguments& arguments,
                                                      const LaunchOptions& options) const {
  DeviceBackend& backend = device.State().Backend();
  CheckOptions(Name(), options);
  CheckArguments(Name(), arguments);
  LaunchConfig config{device, options, arguments.host, arguments.slots, !arguments.device.Empty()};
  if (options.blocks == 0) config.options.blocks = backend.ConcurrentBlocks();
  std::shared_ptr<const Kernel> kernel;
  try {
    kernel = backend.ModuleKernel(module_, entry_, config);
  } catch (const Error& error) {
    Fail(error.Code(), "kernel '{}': {}", Name(), error.what());
  }
  if (!kernel) Fail(kInvalid, "kernel '{}': it was loaded for another kind of device than {}", Name(), device.Name());
  if (auto onGpu = std::dynamic_pointer_cast<const GpuLaunch>(kernel))
    return std::make_shared<ObservedGpuLaunch>(std::move(onGpu), Observer(Name(), config));
  return std::make_shared<ObservedLaunch>(std::move(kernel), Observer(Name(), config));
}

void KernelFunction::Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs,
                            const KernelArguments& arguments, const LaunchOptions& options) const {
  const Device& device = stream.GetDevice();
  CheckPlaces(Name(), "input", inputs, device);
  CheckPlaces(Name(), "output", outputs, device);
  if (const char* place = WrongPlace(arguments.device, device)) {
    Fail(kInvalid, "kernel '{}': the argument tensor is {}", Name(), place);
  }
  Command command{Prepare(device, arguments, options), std::move(inputs), std::move(outputs)};
  if (!arguments.device.Empty()) command.inputs.push_back(arguments.device);
  stream.Submit(std::move(command));
}

KernelModule::KernelModule(std::span<const std::byte> binary, const std::string& label, const Device& device) {
  CheckUnsafeCall("loading a kernel module");
  try {
    if (binary.empty()) Fail(kInvalid, "it is empty");
    const std::shared_ptr<ModuleBackend> loaded = device.State().Backend().LoadModule(binary);
    CheckEntries(loaded->entries);
    loaded->label = label;
    backend_ = loaded;
  } catch (const Error& error) {
    Fail(error.Code(), "cannot load {}: {}", label, error.what());
  }
  Log(LogLevel::Debug, "loaded {}: {} bytes, {} function(s)", label, binary.size(), backend_->entries.size());
}

KernelModule KernelModule::FromFile(const std::string& path, const Device& device) {
  const std::string binary = ReadFile(path, Limits::kKernelModuleBytes);
  return {std::as_bytes(std::span(binary)), fmt::format("kernel module '{}'", path), device};
}

KernelModule KernelModule::FromMemory(std::span<const std::byte> binary, const Device& device) {
  return {binary, "the kernel module from memory", device};
}

KernelFunction KernelModule::Find(std::string_view name) const {
  std::vector<std::string> names;
  for (const ModuleBackend::Entry& entry : backend_->entries) {
    if (entry.name == name) return {backend_, names.size()};
    names.push_back(entry.name);
  }
  Fail(ErrorCode::NotFound, "{}: {}", backend_->label, UnknownName("function", name, names));
}

KernelFunction KernelModule::FindByTilingKey(uint64_t key) const {
  std::vector<std::string> keys;
  for (size_t i = 0; i < backend_->entries.size(); ++i) {
    const ModuleBackend::Entry& entry = backend_->entries[i];
    if (entry.tilingKey == key) return {backend_, i};
    if (entry.tilingKey) keys.push_back(fmt::format("{} ({})", *entry.tilingKey, entry.name));
  }
  Fail(ErrorCode::NotFound, "{}: no function has the tiling key {}; it has {}", backend_->label, key,
       keys.empty() ? "no keys" : Join(keys));
}

}  // namespace MxBase
