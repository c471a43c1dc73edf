#include "MxBase/Model/Engines/OnnxRuntime/Library.h"

#include <dlfcn.h>

#include <cstdlib>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

// That of ONNX Runtime 1.17. Later versions only append to the table of functions.
constexpr uint32_t kApiVersion = 17;
static_assert(ORT_API_VERSION >= kApiVersion);

// Microsoft's builds report usage without this. It is set before main, since setenv is not safe beside other threads.
[[gnu::constructor]] void DisableTelemetry() {
  setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/1);
}

void ForwardLog(void*, OrtLoggingLevel, const char*, const char*, const char*, const char* message) {
  Log(LogLevel::Debug, "ONNX Runtime: {}", message);
}

void Check(const OrtApi& api, OrtStatus* status) {
  if (status == nullptr) return;
  const OrtOwned<OrtStatus> owned(status, api.ReleaseStatus);
  Fail(ErrorCode::Model, "{}", Join(Split(Trim(api.GetErrorMessage(status)), '\n'), " "));
}

OrtLibrary Load() {
  const char* named = std::getenv("MXBASE_ONNXRUNTIME");
  const std::string file = named != nullptr && *named != '\0' ? named : "libonnxruntime.so.1";
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    Fail(ErrorCode::NotFound, "ONNX Runtime does not load ({}); set MXBASE_ONNXRUNTIME to the path of its library",
         dlerror());
  }
  const auto entry = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(handle, "OrtGetApiBase"));
  if (entry == nullptr) Fail(ErrorCode::InvalidArgument, "'{}' is not the library of ONNX Runtime", file);
  OrtLibrary library{.api = entry()->GetApi(kApiVersion), .version = entry()->GetVersionString()};
  if (library.api == nullptr) {
    Fail(ErrorCode::Unsupported, "'{}' is ONNX Runtime {}, but 1.{} is the least", file, library.version, kApiVersion);
  }
  const OrtApi& api = *library.api;
  Check(api,
        api.CreateEnvWithCustomLogger(&ForwardLog, nullptr, ORT_LOGGING_LEVEL_WARNING, "mxbase", &library.environment));
  Check(api, api.DisableTelemetryEvents(library.environment));
  Check(api, api.GetAllocatorWithDefaultOptions(&library.allocator));
  return library;
}

}  // namespace

const OrtLibrary& OrtLibrary::Get() {
  static const OrtLibrary* const library = new OrtLibrary(Load());  // Sessions may outlive static objects.
  return *library;
}

void CheckOrt(OrtStatus* status) {
  Check(Ort(), status);
}

}  // namespace MxBase
