#include "MxBase/Pipeline/Sources/PacketQueue.h"

extern "C" {
#include <libavcodec/packet.h>
}

namespace MxBase {
namespace {

using Kind = Delivery::Kind;

size_t BytesOf(const Delivery& delivery) {
  return delivery.packet.data ? static_cast<size_t>(delivery.packet.data->size) : 0;
}

}  // namespace

void PacketQueue::Push(Delivery delivery) {
  {
    const std::scoped_lock lock(mutex_);
    while (items_.size() >= kMostPackets || bytes_ > kMostBytes) {
      // A stalled pipeline hears of one outage, not of each.
      while (items_.size() > 1 && !IsPacket(0) && !IsPacket(1)) items_.erase(items_.begin() + 1);
      if (items_.size() > 1 || IsPacket(0)) DropToKeyframe(IsPacket(0) ? 0 : 1);
    }
    if (delivery.kind == Kind::Packet && lost_ > 0 && !delivery.packet.IsKeyframe()) {
      ++lost_;
      return;
    }
    if (delivery.kind == Kind::Packet) delivery.packet.lostBefore += std::exchange(lost_, 0);
    bytes_ += BytesOf(delivery);
    items_.push_back(std::move(delivery));
    size_ = items_.size();
  }
  wake();
}

bool PacketQueue::IsLate(size_t index, Delivery::Clock::time_point cutoff) const {
  return IsPacket(index) && IsPacket(index + 1) && items_[index].arrival < cutoff;
}

std::optional<Delivery> PacketQueue::Pop(Delivery::Clock::time_point cutoff) {
  const std::scoped_lock lock(mutex_);
  if (items_.empty()) return std::nullopt;
  size_t keyframe = 0;
  for (size_t i = 0; IsLate(i, cutoff); ++i) {
    if (items_[i + 1].packet.IsKeyframe()) keyframe = i + 1;
  }
  if (keyframe > 0) Drop(0, keyframe);
  items_.front().packet.late = IsLate(0, cutoff);
  Delivery delivery = std::move(items_.front());
  items_.pop_front();
  bytes_ -= BytesOf(delivery);
  size_ = items_.size();
  return delivery;
}

void PacketQueue::Shed(Delivery::Clock::time_point cutoff) {
  const std::scoped_lock lock(mutex_);
  if (IsLate(0, cutoff) && !items_.front().packet.IsKeyframe()) DropToKeyframe(0);
}

void PacketQueue::DropToKeyframe(size_t first) {
  size_t end = first + 1;
  while (IsPacket(end) && !items_[end].packet.IsKeyframe()) ++end;
  Drop(first, end);
}

void PacketQueue::Drop(size_t first, size_t end) {
  size_t heir = end;
  while (heir < items_.size() && !IsPacket(heir)) ++heir;
  int64_t& lost = heir < items_.size() ? items_[heir].packet.lostBefore : lost_;
  for (size_t i = first; i < end; ++i) {
    lost += 1 + items_[i].packet.lostBefore;
    bytes_ -= BytesOf(items_[i]);
  }
  items_.erase(items_.begin() + static_cast<ptrdiff_t>(first), items_.begin() + static_cast<ptrdiff_t>(end));
  size_ = items_.size();
}

}  // namespace MxBase
