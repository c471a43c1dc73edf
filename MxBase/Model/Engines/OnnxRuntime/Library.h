#pragma once

#include <onnxruntime_c_api.h>

#include <memory>
#include <string>

namespace MxBase {

/// The ONNX Runtime of this process, which is loaded on first use and stays.
struct OrtLibrary {
  const OrtApi* api = nullptr;
  OrtEnv* environment = nullptr;
  OrtAllocator* allocator = nullptr;
  std::string version;

  /// Throws, saying where it looked, if there is none.
  static const OrtLibrary& Get();
};

inline const OrtApi& Ort() {
  return *OrtLibrary::Get().api;
}

/// Throws the message of a call that failed.
void CheckOrt(OrtStatus* status);

template <typename T>
using OrtOwned = std::unique_ptr<T, void (*)(T*)>;

/// Calls a function of the C API whose last parameter receives a new object.
template <typename T, typename Function, typename... Args>
OrtOwned<T> OrtMake(void (*release)(T*), Function function, Args... args) {
  T* made = nullptr;
  CheckOrt(function(args..., &made));
  return {made, release};
}

}  // namespace MxBase
