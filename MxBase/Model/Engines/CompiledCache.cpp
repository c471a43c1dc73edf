#include "MxBase/Model/Engines/CompiledCache.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <tuple>
#include <vector>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Cards/Sha256.h"

namespace MxBase {
namespace {

namespace fs = std::filesystem;

// A file is the compiled model, followed by this many digits of its checksum.
constexpr size_t kChecksumBytes = 64;

size_t MostBytes() {
  const char* text = std::getenv("MXBASE_COMPILED_CACHE_MB");
  const std::optional<double> megabytes = text != nullptr && *text != '\0' ? ParseNumber(text) : 2000;
  if (!megabytes || *megabytes < 0 || *megabytes > 1e9) {
    Fail(ErrorCode::InvalidArgument, "MXBASE_COMPILED_CACHE_MB is '{}', which is not a number of megabytes", text);
  }
  return static_cast<size_t>(*megabytes * 1e6);
}

fs::path Folder() {
  return CacheFolder() / "compiled";
}

std::string Checksum(const std::string& key, std::string_view bytes) {
  Sha256 hash;
  hash.Add(key);
  hash.Add(bytes);
  return hash.Finish();
}

// Other processes add and remove files meanwhile.
void KeepNewest(size_t mostBytes) {
  std::vector<std::tuple<fs::file_time_type, size_t, fs::path>> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(Folder(), error)) {
    const size_t size = entry.file_size(error);
    if (!error) files.emplace_back(entry.last_write_time(error), size, entry.path());
  }
  std::ranges::sort(files, std::greater{});
  size_t total = 0;
  for (const auto& [used, size, path] : files) {
    total += size;
    if (total > mostBytes) fs::remove(path, error);
  }
}

}  // namespace

CompiledCache::CompiledCache() : mostBytes_(MostBytes()) {}

std::optional<std::string> CompiledCache::Load(const std::string& key) const {
  const fs::path path = Folder() / key;
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  if (error || size < kChecksumBytes || size > mostBytes_) return std::nullopt;
  std::string bytes(size, '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  const std::string checksum = bytes.substr(size - kChecksumBytes);
  bytes.resize(size - kChecksumBytes);
  if (checksum != Checksum(key, bytes)) {
    Log(LogLevel::Debug, "the compiled model '{}' is damaged", path.string());
    return std::nullopt;
  }
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return bytes;
}

void CompiledCache::Store(const std::string& key, std::string_view bytes) const {
  if (bytes.size() + kChecksumBytes > mostBytes_) return;
  try {
    AtomicFile file(Folder() / key);
    file.File().Write(bytes);
    file.File().Write(Checksum(key, bytes));
    file.Commit();
    KeepNewest(mostBytes_);
  } catch (const std::exception& error) {
    Log(LogLevel::Debug, "a compiled model is not kept: {}", error.what());
  }
}

}  // namespace MxBase
