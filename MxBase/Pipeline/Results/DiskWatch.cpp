#include "MxBase/Pipeline/Results/DiskWatch.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <condition_variable>

#include "MxBase/Core/Log.h"

namespace MxBase {
namespace {

namespace fs = std::filesystem;

// What is kept free: this much, or this share of a small disk.
constexpr double kReserveBytes = 500e6;
constexpr double kReserveShare = 0.2;
// As multiples of that.
constexpr double kLastOfIt = 0.5;
constexpr double kRecovered = 1.5;
constexpr size_t kMostNews = 16;

}  // namespace

const std::atomic<DiskWatch::Room>& DiskWatch::Watch(const fs::path& path) {
  fs::path folder = absolute(path);
  struct stat status{};
  while ((stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) && folder.has_relative_path())
    folder = folder.parent_path();
  std::unique_lock lock(mutex_);
  const auto [entry, added] = disks_.try_emplace(status.st_dev, folder);
  if (!added) return entry->second.room;
  if (!thread_.joinable()) {
    thread_ = std::jthread([this](const std::stop_token& stop) {
      std::condition_variable_any never;
      std::unique_lock waiting(mutex_);
      while (!never.wait_for(waiting, stop, std::chrono::milliseconds(200), [&] { return stop.stop_requested(); })) {
        for (auto& [device, disk] : disks_) {
          waiting.unlock();
          Look(disk);
          waiting.lock();
        }
      }
    });
  }
  lock.unlock();
  Look(entry->second);
  return entry->second.room;
}

void DiskWatch::Look(Disk& disk) {
  std::error_code failed;
  const fs::space_info space = fs::space(disk.folder, failed);
  if (failed || space.capacity == 0) return;
  const double reserve = std::min(kReserveBytes, kReserveShare * static_cast<double>(space.capacity));
  const auto free = static_cast<double>(space.available);

  const std::scoped_lock lock(mutex_);
  const bool was = disk.room != Room::Ample;
  const bool is = free < reserve * (was ? kRecovered : 1);
  disk.room = !is ? Room::Ample : free < reserve * kLastOfIt ? Room::Last : Room::Low;
  if (is == was) return;
  lowDisks_ += is ? 1 : -1;
  wasLow_ = true;
  const double megabytes = std::round(free / 1e5) / 10;
  Log(is ? LogLevel::Warning : LogLevel::Info, "the disk of '{}' has {} MB left, so pictures and video {}",
      disk.folder.string(), megabytes, is ? "pause" : "go on");
  if (news_.size() == kMostNews) news_.pop_front();
  news_.push_back({"", is ? "disk_low" : "disk_ok", {{"free_mb", megabytes}}});
  hasNews_ = true;
}

std::optional<ResultEvent> DiskWatch::TakeNews() {
  if (!hasNews_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (news_.empty()) return std::nullopt;
  ResultEvent news = std::move(news_.front());
  news_.pop_front();
  hasNews_ = !news_.empty();
  return news;
}

}  // namespace MxBase
