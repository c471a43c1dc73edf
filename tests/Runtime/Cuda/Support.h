#pragma once

#include <filesystem>

#include "MxBase/Core/Files.h"
#include "MxBase/Runtime/KernelModule.h"
#include "tests/Core/ExpectError.h"
#include "tests/Runtime/EachDevice.h"

namespace MxBase {

inline std::string TestModulePath(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "test-modules" / name;
}

inline std::string TestModuleBytes(const std::string& name) {
  return ReadFile(TestModulePath(name), 1 << 24);
}

template <typename T>
std::span<const std::byte> BytesOf(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

inline Tensor FloatsOnDevice(const std::vector<float>& values) {
  Tensor tensor({{std::ssize(values)}, DataType::Float32});
  tensor.CopyFromHost(std::as_bytes(std::span(values)));
  return tensor;
}

/// Keeps the GPU busy on a stream until it is opened or destroyed. CUDA waits for the whole GPU when it loads a kernel
/// for its first use, so warm up those that follow.
class GpuGate {
 public:
  explicit GpuGate(Stream& stream) : stream_(stream) {
    module_.Find("hold").Launch(stream, {}, {}, {.host = BytesOf(open_.Data())}, {.blocks = 1});
  }
  GpuGate(const GpuGate&) = delete;
  GpuGate& operator=(const GpuGate&) = delete;
  ~GpuGate() {
    Open();
    stream_.ClearFailure();
  }

  void Open() const { *open_.Data<volatile char>() = 1; }

 private:
  Stream stream_;
  KernelModule module_ = KernelModule::FromFile(TestModulePath("gpu.fatbin"));
  Tensor open_{{{1}}, Device::Current(), {.memory = MemoryKind::Host, .zeroed = true}};
};

}  // namespace MxBase
