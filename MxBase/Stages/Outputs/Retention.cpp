#include "MxBase/Stages/Outputs/Retention.h"

#include <algorithm>

#include "MxBase/Core/Seconds.h"

namespace MxBase {
namespace {

namespace fs = std::filesystem;

constexpr auto kSweepInterval = std::chrono::seconds(30);

struct OldFile {
  fs::file_time_type written;
  fs::path path;
  int64_t bytes = 0;
};

// Oldest first.
std::vector<OldFile> FilesOf(const OutputPath& path, const std::string& source,
                             const std::vector<std::string>& endings) {
  const auto [folder, depth, pattern] = path.FamilyOf(source, endings);
  std::vector<OldFile> files;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    if (entry.depth() >= depth) entry.disable_recursion_pending();
    if (entry->is_symlink(ignored) || !entry->is_regular_file(ignored)) continue;
    if (!std::regex_match(entry->path().lexically_relative(folder).string(), pattern) || path.IsInput(*entry)) continue;
    const uintmax_t bytes = entry->file_size(ignored);
    if (!ignored) files.push_back({entry->last_write_time(ignored), *entry, static_cast<int64_t>(bytes)});
  }
  std::ranges::sort(files, {}, [](const OldFile& file) { return std::tie(file.written, file.path); });
  return files;
}

}  // namespace

Retention::Retention(const StageSetup& setup, const OutputPath& path, std::vector<std::string> endings)
    : limits_(setup.keys), path_(path), endings_(std::move(endings)) {
  if (limits_.Any() && !path.Uses("frame") && !path.Rotates()) {
    setup.Refuse(limits_.seconds ? "keep" : "max_gb", "'keep' and 'max_gb' delete whole files, so they need 'segment'");
  }
}

void Retention::Admit(const std::vector<const SourceSpec*>& sources) {
  const std::scoped_lock lock(mutex_);
  for (const SourceSpec* source : sources) sources_.insert(path_.Uses("source") ? source->name : "");
}

void Retention::Tend(StageContext& context) {
  if (!limits_.Any()) return;
  const auto now = std::chrono::steady_clock::now();
  if (const std::scoped_lock lock(mutex_); now < std::exchange(due_, now < due_ ? due_ : now + kSweepInterval)) return;
  context.Offload([this] { Sweep(); });
}

void Retention::Sweep() {
  if (!limits_.Any()) return;
  std::unique_lock lock(mutex_);
  const std::set<std::string> sources = sources_;
  lock.unlock();

  std::vector<OldFile> files;
  int64_t bytes = 0;
  const fs::file_time_type now = fs::file_time_type::clock::now();
  const auto isExpired = [&](const OldFile& file) {
    return limits_.seconds && ToSeconds(now - file.written) > *limits_.seconds;
  };
  for (const std::string& source : sources) {
    std::vector<OldFile> own = FilesOf(path_, source, endings_);
    for (const OldFile& file : own) bytes += file.bytes;
    if (!own.empty() && !(path_.Uses("frame") && isExpired(own.back()))) own.pop_back();
    std::ranges::move(own, std::back_inserter(files));
  }
  std::ranges::stable_sort(files, {}, &OldFile::written);
  for (const OldFile& file : files) {
    if (!isExpired(file) && !(limits_.bytes && bytes > *limits_.bytes)) break;
    fs::remove(file.path);
    bytes -= file.bytes;
  }
}

}  // namespace MxBase
