#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "MxBase/Service/Http.h"

namespace MxBase::Service {

/// The latest events, each under a number that only grows. Thread-safe.
class EventLog {
 public:
  static constexpr size_t kCapacity = 10'000;

  struct Event {
    int64_t sequence = 0;
    std::string source;
    std::string type;
    std::string json;
  };

  /// An empty text stands for any.
  struct Filter {
    std::string source;
    std::string type;

    bool Takes(const Event& event) const {
      return (source.empty() || source == event.source) && (type.empty() || type == event.type);
    }
  };

  EventLog();

  /// Both take events as every output writes them. Those of earlier runs must come first.
  void Restore(const std::vector<std::string>& events);
  void Add(const std::string& json);

  /// As JSON, newest first.
  std::vector<std::string> Before(int64_t sequence, const Filter& filter, size_t limit) const;
  int64_t LastSequence() const;
  /// As server-sent events.
  Reply::Stream Stream(int64_t after, const Filter& filter) const;
  /// By type, without the restored ones.
  std::map<std::string, int64_t> Totals() const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable added_;
  int64_t last_;
  std::deque<Event> events_;
  std::map<std::string, int64_t> totals_;
};

}  // namespace MxBase::Service
