#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <optional>

#include "MxBase/Media/Read/FrameReader.h"
#include "MxBase/Pipeline/Result.h"
#include "MxBase/Pipeline/Sources/Waker.h"

namespace MxBase {

struct Delivery {
  enum class Kind { Packet, Down, End };
  using Clock = std::chrono::steady_clock;

  Kind kind = Kind::Packet;
  Packet packet;
  /// Why the source is down, or why it has ended badly.
  std::string reason;
  Clock::time_point arrival = Clock::now();
  Timestamp timestamp = std::chrono::system_clock::now();
  /// Whether we chose its arrival, by its timestamp.
  bool paced = false;
};

/// Lies between a live source's thread and its decoder. It never blocks: it drops packets, always up to a keyframe, and
/// notes their number on that keyframe. Thread-safe.
class PacketQueue {
 public:
  static constexpr size_t kMostPackets = 1000;
  static constexpr size_t kMostBytes = size_t{16} << 20;

  void Push(Delivery delivery);
  bool Empty() const { return size_ == 0; }

  /// The oldest delivery worth decoding. A packet is late if it arrived before `cutoff` and has a successor; late ones
  /// before a keyframe are dropped.
  std::optional<Delivery> Pop(Delivery::Clock::time_point cutoff);
  /// For a decoder that cannot catch up: if the oldest packet is late, drops it and all that depend on it.
  void Shed(Delivery::Clock::time_point cutoff);

  Waker wake;

 private:
  bool IsPacket(size_t index) const { return index < items_.size() && items_[index].kind == Delivery::Kind::Packet; }
  bool IsLate(size_t index, Delivery::Clock::time_point cutoff) const;
  void Drop(size_t first, size_t end);
  void DropToKeyframe(size_t first);

  std::mutex mutex_;
  std::deque<Delivery> items_;
  std::atomic<size_t> size_ = 0;
  size_t bytes_ = 0;
  /// Above 0 while a keyframe is awaited.
  int64_t lost_ = 0;
};

}  // namespace MxBase
