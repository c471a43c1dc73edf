#include "MxBase/Core/Shipped.h"

#include <dlfcn.h>

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

namespace fs = std::filesystem;

fs::path LibraryFolder() noexcept {
  Dl_info info{};
  std::error_code ignored;
  if (dladdr(reinterpret_cast<void*>(&LibraryFolder), &info) == 0) return {};
  return fs::canonical(info.dli_fname, ignored).parent_path();
}

// Taken at load, since the loader's path may be relative to a working folder that changes later.
const fs::path kLibraryFolder = LibraryFolder();

// The first place is that of a build folder and of most installations.
fs::path Shipped(const char* part) {
  std::error_code ignored;
  const fs::path usual = fs::canonical(kLibraryFolder / "../share/mxbase" / part, ignored);
  return usual.empty() ? (kLibraryFolder / MXBASE_DATA_FROM_LIBRARY / part).lexically_normal() : usual;
}

}  // namespace

fs::path ShippedCards() {
  return Shipped("models");
}

fs::path ShippedFonts() {
  return Shipped("fonts");
}

fs::path ShippedModule(const std::string& name) {
  return kLibraryFolder / "mxbase" / name;
}

std::vector<std::string> ShippedPipelineNames() {
  const fs::path folder = Shipped("pipelines");
  std::vector<std::string> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".yaml") names.push_back(entry.path().stem());
  }
  if (error)
    Fail(ErrorCode::NotFound, "cannot list the shipped pipelines in '{}': {}", folder.string(), error.message());
  std::ranges::sort(names);
  return names;
}

fs::path ShippedPipeline(const std::string& name) {
  const std::vector<std::string> names = ShippedPipelineNames();
  if (std::ranges::count(names, name) == 0) throw Error(ErrorCode::NotFound, UnknownName("pipeline", name, names));
  return Shipped("pipelines") / (name + ".yaml");
}

std::string FindPipeline(const std::string& reference) {
  std::error_code ignored;
  const bool isFile = fs::exists(reference, ignored) && !fs::is_directory(reference, ignored);
  if (isFile || reference.empty() || reference.find_first_of("./") != std::string::npos) return reference;
  return ShippedPipeline(reference);
}

}  // namespace MxBase
