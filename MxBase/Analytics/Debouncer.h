#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace MxBase {

/// Follows a count once it has stayed above, or below, the settled one for a while. It starts at 0.
class Debouncer {
 public:
  /// Whether the settled count has changed.
  bool Update(double time, int64_t count, double seconds) {
    if (count == settled_ || (since_ && (count > settled_) != (candidate_ > settled_))) since_.reset();
    if (count == settled_) return false;
    if (!since_) {
      since_ = time;
      candidate_ = count;
    }
    candidate_ = count > settled_ ? std::min(candidate_, count) : std::max(candidate_, count);
    if (time - *since_ < seconds - 1e-6) return false;
    since_.reset();
    settled_ = candidate_;
    return true;
  }

  int64_t Settled() const { return settled_; }

 private:
  int64_t settled_ = 0;
  int64_t candidate_ = 0;
  std::optional<double> since_;
};

}  // namespace MxBase
