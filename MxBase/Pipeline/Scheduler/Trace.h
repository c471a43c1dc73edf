#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

namespace MxBase {

class OutputFile;

/// What a thread does for a node.
enum class Work { Read, Visit, Timer, Offloaded };

/// Which thread did what, and when. Thread-safe.
class Trace {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t kMostSlices = 1'000'000;

  /// Notes work of this thread that ends now.
  void Add(Work work, const std::string& stage, const std::string& source, std::optional<int64_t> frame,
           Clock::time_point start);
  /// Forgets what it has.
  void Restart();
  /// Takes no more.
  void Stop();

  /// Whether slices were left out, since it had the most that it keeps.
  bool Overflowed() const;
  /// In Chrome's trace event format.
  void Write(OutputFile& file) const;

 private:
  struct Slice {
    Work work;
    int track;
    const std::string* stage;
    const std::string* source;
    std::optional<int64_t> frame;
    Clock::time_point start;
    Clock::time_point end;
  };

  struct Track {
    int number;
    std::string name;
  };

  mutable std::mutex mutex_;
  Clock::time_point origin_ = Clock::now();
  std::set<std::string> names_;
  std::map<std::thread::id, Track> tracks_;
  int workers_ = 0;
  std::deque<Slice> slices_;
  bool stopped_ = false;
  bool overflowed_ = false;
};

}  // namespace MxBase
