#include "MxBase/Pipeline/Sources/FileNames.h"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Media/Read/StillImage.h"

namespace MxBase {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWildcards = "*?[";

std::string EscapedForGlob(const fs::path& path) {
  std::string escaped;
  for (const char c : path.string()) {
    if (c == '\\' || kWildcards.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::vector<std::string> Glob(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return paths;
}

// The last `depth` parts of a path.
std::string Tail(const std::string& path, size_t depth) {
  size_t start = path.size();
  for (; depth > 0 && start > 0 && start != std::string::npos; --depth) start = path.rfind('/', start - 1);
  return start == std::string::npos ? path : path.substr(start + 1);
}

}  // namespace

Listing ListMedia(const fs::path& base, const std::string& typed) {
  const fs::path path = ResolvePath(base, typed).lexically_normal();
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  Listing listing;
  std::string pattern;
  if (fs::is_directory(status)) {
    listing.folder = path;
    pattern = (fs::path(EscapedForGlob(path)) / "*").string();
  } else if (fs::exists(status)) {
    (IsImageName(path) ? listing.images : listing.videos).push_back(path);
    return listing;
  } else if (typed.find_first_of(kWildcards) != std::string::npos) {
    listing.folder = ResolvePath(base, typed.substr(0, typed.find_first_of(kWildcards)) + "x").parent_path() / ".";
    pattern = ResolvePath(EscapedForGlob(base), typed).lexically_normal();
  } else {
    Fail(ErrorCode::NotFound, "cannot find the input '{}': {}", path.string(), error.message());
  }
  for (std::string& match : Glob(pattern)) {
    if (!fs::is_directory(match, error) && (IsImageName(match) || IsVideoName(match))) {
      (IsImageName(match) ? listing.images : listing.videos).push_back(std::move(match));
    } else {
      Log(LogLevel::Debug, "leaving out '{}', which is no video or image by its ending", match);
    }
  }
  if (listing.videos.empty() && listing.images.empty()) {
    Fail(ErrorCode::NotFound, "'{}' holds no video or image; to look into subfolders, use a glob such as 'clips/*/*'",
         path.string());
  }
  return listing;
}

std::vector<std::string> DistinctNames(const std::vector<std::string>& paths) {
  std::vector<std::string> full;
  std::map<std::string, std::set<std::string>> withSameStem;
  for (const std::string& path : paths) {
    fs::path absolute = fs::absolute(path).lexically_normal();
    if (!absolute.has_filename()) absolute = absolute.parent_path();
    full.push_back(absolute);
    if (!fs::is_directory(absolute)) withSameStem[absolute.replace_extension()].insert(full.back());
  }
  for (std::string& path : full) {
    const fs::path stem = fs::path(path).replace_extension();
    if (!fs::is_directory(path) && withSameStem[stem].size() == 1) path = stem;
  }

  std::vector<std::string> names(paths.size());
  std::vector<size_t> depths(paths.size(), 1);
  for (bool grew = true; grew;) {
    grew = false;
    std::map<std::string, std::vector<size_t>> holders;
    for (size_t i = 0; i < paths.size(); ++i) holders[names[i] = Tail(full[i], depths[i])].push_back(i);
    for (const auto& [name, indices] : holders) {
      if (std::ranges::all_of(indices, [&](size_t i) { return full[i] == full[indices[0]]; })) continue;
      for (const size_t i : indices) ++depths[i];
      grew = true;
    }
  }
  // What is still alike is the same file, named twice.
  const std::set<std::string> plainNames(names.begin(), names.end());
  std::map<std::string, int> uses;
  for (std::string& name : names) {
    const std::string plain = name;
    int& number = uses[plain];
    if (number == 0) {
      number = 1;
    } else {
      while (plainNames.contains(name)) name = fmt::format("{}_{}", plain, ++number);
    }
  }
  return names;
}

}  // namespace MxBase
