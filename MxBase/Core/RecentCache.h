#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>

namespace MxBase {

/// Keeps the few most recently used values. Thread-safe.
template <typename Key, typename T>
class RecentCache {
 public:
  explicit RecentCache(size_t capacity) : capacity_(capacity) {}

  /// `make` runs outside the lock, so two threads that miss at once may both run it.
  template <typename Make>
  std::shared_ptr<const T> Get(const Key& key, const Make& make) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return found->second;
    }
    lock.unlock();
    auto value = std::make_shared<const T>(make());
    lock.lock();
    entries_.emplace_front(key, value);
    if (entries_.size() > capacity_) entries_.pop_back();
    return value;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<const T>>;

  size_t capacity_;
  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace MxBase
