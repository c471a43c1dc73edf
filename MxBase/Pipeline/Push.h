#pragma once

#include <memory>
#include <optional>
#include <string>

namespace MxBase {

struct PushOptions {
  /// Seconds on any clock of the application's; by default, now. Results count from the first picture's, and a time
  /// that goes back counts as the one before.
  std::optional<double> time;
  /// Comes back in the picture's result.
  std::string tag;
  /// Whether to wait while the source is full.
  bool wait = true;
  /// With an owner the pixels are not copied. It is held until they are no longer needed; do not change them till then.
  std::shared_ptr<const void> owner;
};

enum class PushStatus {
  Accepted,  ///< It will give one result, which may be an error.
  Full,
  Closed,  ///< The source has ended, or the pipeline has.
};

}  // namespace MxBase
