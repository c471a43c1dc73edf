#pragma once

#include <atomic>
#include <deque>
#include <filesystem>
#include <mutex>
#include <optional>
#include <thread>

#include "MxBase/Pipeline/Result.h"

namespace MxBase {

/// Keeps the last of a disk for events and counts, by telling a live run's bulky outputs when to pause. Thread-safe.
class DiskWatch {
 public:
  enum class Room {
    Ample,
    Low,   ///< Pictures pause.
    Last,  ///< So do the results of frames without events.
  };

  /// From now on, the disk that holds or will hold `path` is looked at a few times a second.
  const std::atomic<Room>& Watch(const std::filesystem::path& path);

  bool IsLow() const { return lowDisks_ > 0; }
  bool WasLow() const { return wasLow_; }
  /// The next `disk_low` or `disk_ok` that no frame has announced.
  std::optional<ResultEvent> TakeNews();

 private:
  struct Disk {
    std::filesystem::path folder;
    std::atomic<Room> room = Room::Ample;
  };

  void Look(Disk& disk);

  std::mutex mutex_;
  std::map<dev_t, Disk> disks_;
  std::deque<ResultEvent> news_;
  std::atomic<bool> hasNews_ = false;
  std::atomic<int> lowDisks_ = 0;
  std::atomic<bool> wasLow_ = false;
  std::jthread thread_;
};

}  // namespace MxBase
