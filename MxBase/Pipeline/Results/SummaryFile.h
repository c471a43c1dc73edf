#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "MxBase/Pipeline/Results/Json.h"
#include "MxBase/Pipeline/Sources/Source.h"

namespace MxBase {

/// Keeps summary.json up to date while a batch runs, so that a run which was killed can be resumed. Thread-safe.
class SummaryFile {
 public:
  /// `pipeline` changes whenever the results could. Nothing is written yet.
  SummaryFile(std::filesystem::path path, std::string pipeline)
      : path_(std::move(path)), stored_{{}, std::move(pipeline)} {}

  /// Reads what an earlier run left; false if there is nothing. Throws if it is damaged, or is from another pipeline.
  bool Resume();
  /// Throws if a file had another name in the earlier run, since its results would then be there twice.
  void CheckNames(const std::vector<SourceSpec>& sources) const;
  /// Lists a source as pending. False if the earlier run had finished it, it has the same size still, and its
  /// outputs are `intact`.
  bool Enter(const SourceSpec& source, bool intact);

  /// Writes the file, and from then on again within half a second of each change.
  void Start();
  void Update(const SourceSummary& source);
  void Finish(const Summary& summary);

 private:
  SourceSummary& EntryOf(const std::string& name);
  void Write();

  std::filesystem::path path_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  StoredSummary stored_;
  std::map<std::string, size_t> places_;
  bool dirty_ = false;
  std::jthread writer_;
};

}  // namespace MxBase
