#include "MxBase/Pipeline/Results/SummaryFile.h"

#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Log.h"

namespace MxBase {

using Status = SourceSummary::Status;

bool SummaryFile::Resume() {
  if (!std::filesystem::exists(path_)) {
    Log(LogLevel::Info, "there is no '{}' yet, so nothing is skipped", path_.string());
    return false;
  }
  StoredSummary earlier;
  try {
    earlier = ReadSummary(ReadFile(path_, Limits::kSummaryBytes));
  } catch (const Error& error) {
    Fail(ErrorCode::Io, "cannot resume from '{}': {}", path_.string(), error.what());
  }
  if (earlier.pipeline != stored_.pipeline) {
    Fail(ErrorCode::InvalidArgument,
         "cannot resume from '{}': the pipeline's stages have changed since; run it afresh, or into another folder",
         path_.string());
  }
  stored_.bytes = std::move(earlier.bytes);
  for (const SourceSummary& source : earlier.summary.sources) EntryOf(source.name) = source;
  return true;
}

void SummaryFile::CheckNames(const std::vector<SourceSpec>& sources) const {
  std::set<std::string> names;
  std::map<std::string, std::string> nameOfUri;
  for (const SourceSpec& source : sources) {
    names.insert(source.name);
    nameOfUri.emplace(source.uri, source.name);
  }
  for (const SourceSummary& earlier : stored_.summary.sources) {
    const auto now = nameOfUri.find(earlier.uri);
    if (now == nameOfUri.end() || names.contains(earlier.name)) continue;
    Fail(ErrorCode::InvalidArgument,
         "cannot resume from '{}': '{}' was named '{}' and is now '{}'; run it afresh, or into another folder",
         path_.string(), earlier.uri, earlier.name, now->second);
  }
}

SourceSummary& SummaryFile::EntryOf(const std::string& name) {
  std::vector<SourceSummary>& sources = stored_.summary.sources;
  const auto [place, added] = places_.emplace(name, sources.size());
  return added ? sources.emplace_back(SourceSummary{name, "", Status::Pending}) : sources[place->second];
}

bool SummaryFile::Enter(const SourceSpec& source, bool intact) {
  uintmax_t bytes = 0;
  std::error_code ignored;
  for (const std::string& file : source.files) bytes += std::filesystem::file_size(file, ignored);
  const std::scoped_lock lock(mutex_);
  SourceSummary& entry = EntryOf(source.name);
  const bool sameSize = std::exchange(stored_.bytes[source.name], bytes) == bytes;
  if (entry.status == Status::Done && sameSize && intact) return false;
  entry = SummaryOf(source, Status::Pending);
  return true;
}

void SummaryFile::Start() {
  Write();
  writer_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return dirty_; }) && !stop.stop_requested()) {
      lock.unlock();
      try {
        Write();
      } catch (const Error& error) {
        Log(LogLevel::Debug, "{}", error.what());  // The last write reports it, if it lasts.
      }
      lock.lock();
      changed_.wait_for(lock, stop, std::chrono::milliseconds(500), [] { return false; });
    }
  });
}

void SummaryFile::Update(const SourceSummary& source) {
  const std::scoped_lock lock(mutex_);
  if (!places_.contains(source.name)) return;
  EntryOf(source.name) = source;
  dirty_ = true;
  changed_.notify_all();
}

void SummaryFile::Finish(const Summary& summary) {
  writer_ = {};
  for (const SourceSummary& source : summary.sources) EntryOf(source.name) = source;
  std::vector<SourceSummary> sources = std::move(stored_.summary.sources);
  stored_.summary = summary;
  stored_.summary.sources = std::move(sources);
  Write();
}

void SummaryFile::Write() {
  std::unique_lock lock(mutex_);
  Summary& summary = stored_.summary;
  summary.frames = summary.objects = 0;
  for (const SourceSummary& source : summary.sources) {
    summary.frames += source.frames;
    summary.objects += source.objects;
  }
  const std::string text = ToJson(stored_) + "\n";
  dirty_ = false;
  lock.unlock();
  AtomicFile file(path_);
  file.File().Write(text);
  file.Commit();
}

}  // namespace MxBase
