#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "MxBase/Runtime/Stream.h"

namespace MxBase {

class Kernel;
class ModuleBackend;

struct LaunchOptions {
  /// 0 means as many as the device runs at once: on the CPU, one for each worker; on a GPU, for each multiprocessor.
  int blocks = 0;
  /// The index of the first block.
  int blockOffset = 0;
  /// For each block. On a GPU it is dynamic shared memory.
  size_t scratchBytes = 0;
  /// All blocks run together and may use the barrier. There cannot be more than the device runs at once.
  bool cooperative = false;
  /// From the start of the first block; 0 means none. The CPU checks it between blocks and at barriers.
  std::chrono::nanoseconds timeLimit{0};
  /// If set, each run writes its inputs and outputs there as .npy files.
  std::string dumpFolder;
};

/// A kernel's argument block: from the host or from the device, not both.
struct KernelArguments {
  /// In the copy, the pointer at byte `at` is set to the address of byte `target`.
  struct Slot {
    size_t at = 0;
    size_t target = 0;
  };

  /// Copied at launch, to an address that is a multiple of 64.
  std::span<const std::byte> host;
  std::vector<Slot> slots;
  /// Contiguous. It is read when the kernel runs, so earlier work on the stream may fill it.
  Tensor device;
};

/// One function of a module, which it keeps loaded. Thread-safe.
class KernelFunction {
 public:
  const std::string& Name() const;

  /// Queues the work. The tensors are on the stream's device, and may be strided views.
  void Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs,
              const KernelArguments& arguments = {}, const LaunchOptions& options = {}) const;

  /// For the library's own use.
  std::shared_ptr<const Kernel> Prepare(const Device& device, const KernelArguments& arguments,
                                        const LaunchOptions& options) const;

 private:
  friend class KernelModule;
  KernelFunction(std::shared_ptr<const ModuleBackend> module, size_t entry)
      : module_(std::move(module)), entry_(entry) {}

  std::shared_ptr<const ModuleBackend> module_;
  size_t entry_;
};

/// A loaded kernel binary, for every device of the kind that it was loaded on. For the CPU it is an ELF shared object
/// built with KernelAbi.h; for a GPU, see GpuKernelAbi.h. Loading it runs its code. Copies refer to it. Thread-safe.
class KernelModule {
 public:
  /// Each load is a copy of its own, so the file or the bytes may change at once.
  static KernelModule FromFile(const std::string& path, const Device& device = Device::Current());
  static KernelModule FromMemory(std::span<const std::byte> binary, const Device& device = Device::Current());

  KernelFunction Find(std::string_view name) const;
  KernelFunction FindByTilingKey(uint64_t key) const;

 private:
  KernelModule(std::span<const std::byte> binary, const std::string& label, const Device& device);

  std::shared_ptr<const ModuleBackend> backend_;
};

}  // namespace MxBase
