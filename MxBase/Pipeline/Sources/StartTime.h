#pragma once

#include <optional>
#include <string>

#include "MxBase/Pipeline/Results/Calendar.h"

namespace MxBase {

/// A source's `start_time` and `time_zone` keys.
class StartTime {
 public:
  /// Throws if they are wrong.
  explicit StartTime(const Params& keys);

  bool DependsOnName() const { return !pattern_.empty(); }
  /// Nothing if there is no such key. Throws if the file's name should hold the time and does not.
  std::optional<Timestamp> Of(const std::string& path) const;

 private:
  TimeZone zone_;
  std::string pattern_;
  std::optional<Timestamp> fixed_;
};

}  // namespace MxBase
