#pragma once

#include <map>
#include <mutex>
#include <string>

#include "MxBase/Pipeline/Result.h"

namespace MxBase {

/// What a source had reached in an earlier run.
struct Totals {
  int64_t lastTrack = 0;
  std::map<std::string, LineCount> lines;
  /// How many have entered each.
  std::map<std::string, int64_t> zones{};
};

/// A stage that stores state puts it here in Admit, and those that count read it at a source's start. Thread-safe.
class EarlierTotals {
 public:
  void Set(const std::string& source, Totals totals) {
    const std::scoped_lock lock(mutex_);
    ofSource_[source] = std::move(totals);
  }

  Totals Of(const std::string& source) const {
    const std::scoped_lock lock(mutex_);
    const auto found = ofSource_.find(source);
    return found != ofSource_.end() ? found->second : Totals();
  }

  /// How many stages number tracks. Each adds itself in Prepare, and takes every so many numbers.
  int trackers = 0;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Totals> ofSource_;
};

}  // namespace MxBase
