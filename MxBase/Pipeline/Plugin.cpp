#include "MxBase/Pipeline/Plugin.h"

#include <dlfcn.h>

#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Runtime/Cpu/CpuModule.h"

namespace MxBase {
namespace {

constexpr size_t kLargestPlugin = size_t{2} << 30;

// The mark is read from the file, since loading a plugin of another version would bring in that version's library.
void CheckVersion(std::string_view bytes) {
  constexpr std::string_view kMark = "MxBasePlugin ";
  for (size_t at = bytes.find(kMark); at != std::string_view::npos; at = bytes.find(kMark)) {
    bytes.remove_prefix(at + kMark.size());
    const std::string_view version = bytes.substr(0, bytes.find_first_not_of("0123456789."));
    if (version == MXBASE_VERSION) return;
    if (!version.empty())
      Fail(ErrorCode::Unsupported, "it was built for MxBase {}, but this is {}; rebuild it", version, MXBASE_VERSION);
  }
  Fail(ErrorCode::InvalidArgument, "it is no MxBase plugin; one has a function that begins with MXBASE_PLUGIN");
}

void* Open(const std::filesystem::path& path) {
  if (void* loaded = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD)) return loaded;
  const std::string bytes = ReadFile(path, kLargestPlugin);
  CheckSharedObject(std::as_bytes(std::span(bytes)));
  CheckVersion(bytes);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) Fail(ErrorCode::InvalidArgument, "{}", dlerror());
  return library;
}

void Start(void* library) {
  const auto* mark = static_cast<const char*>(dlsym(library, "kMxBasePluginMark"));
  void* function = dlsym(library, "MxBasePluginMain");
  CheckVersion(mark != nullptr && function != nullptr ? mark : "");
  reinterpret_cast<void (*)()>(function)();
}

void Load(const std::filesystem::path& path) {
  static std::recursive_mutex mutex;  // One plugin may load another.
  // One that has failed is not run again, since it may have registered a part of what it has.
  static std::map<void*, std::optional<Error>> failures;

  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    Fail(ErrorCode::NotFound, "{}", error ? error.message() : "it is not a file");
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = failures.try_emplace(Open(std::filesystem::absolute(path)));
  std::optional<Error>& failure = entry->second;
  try {
    if (isNew) Start(entry->first);
  } catch (...) {
    failure = CurrentError();
  }
  if (failure) throw Error(*failure);
}

}  // namespace

void LoadPlugin(const std::string& path) {
  try {
    Load(path);
  } catch (const Error& error) {
    Fail(error.Code(), "cannot load the plugin '{}': {}", path, error.what());
  }
}

}  // namespace MxBase
