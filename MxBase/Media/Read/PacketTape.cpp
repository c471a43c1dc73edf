#include "MxBase/Media/Read/PacketTape.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
}

#include <algorithm>

#include "MxBase/Core/Limits.h"

namespace MxBase {
namespace {

// So that a flood of tiny packets is bounded too.
constexpr size_t kPacketOverhead = 512;

// A camera may send them only once, long before a clip starts.
std::shared_ptr<const std::string> ParameterSetsIn(const AVPacket& keyframe, const AVCodecParameters& parameters) {
  const AVCodecID codec = parameters.codec_id;
  const bool hasStartCodes = parameters.extradata_size == 0 || parameters.extradata[0] == 0;
  if (!hasStartCodes || (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC && codec != AV_CODEC_ID_MPEG4))
    return nullptr;
  const AvPointer<AVPacket> packet = AvOwn(av_packet_clone(&keyframe));
  AVBSFContext* filter = nullptr;
  if (av_bsf_alloc(av_bsf_get_by_name("extract_extradata"), &filter) < 0) return nullptr;
  filter->par_in->codec_id = codec;
  const bool filtered = av_bsf_init(filter) >= 0 && av_bsf_send_packet(filter, packet.get()) >= 0 &&
                        av_bsf_receive_packet(filter, packet.get()) >= 0;
  av_bsf_free(&filter);
  size_t size = 0;
  const uint8_t* sets = filtered ? av_packet_get_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, &size) : nullptr;
  return sets != nullptr ? std::make_shared<std::string>(sets, sets + size) : nullptr;
}

}  // namespace

TapeMark PacketTape::Add(const std::shared_ptr<const VideoTrack>& track, const AVPacket& data) {
  const bool keyframe = (data.flags & AV_PKT_FLAG_KEY) != 0;
  auto sets = keyframe ? ParameterSetsIn(data, *track->parameters) : nullptr;
  const std::scoped_lock lock(mutex_);
  if (std::exchange(track_, track) != track) {
    anchored_ = false;
    parameterSets_.reset();
  }
  if (sets) parameterSets_ = std::move(sets);
  const double time = Place(data);
  if (keyframe) guessedKeyframe_ = data.pts == AV_NOPTS_VALUE ? mark_.packets : -1;
  if (!keyframe) KeepGuessedKeyframeBefore(time);
  packets_.push_back({track, AvOwn(av_packet_clone(&data)), parameterSets_, mark_.packets++, connection_, time,
                      interval_, keyframe, bytes_});
  bytes_ += static_cast<size_t>(data.size) + kPacketOverhead;
  // For a recorder that is far behind. Forget keeps the limit otherwise, in a way that does not depend on timing.
  while (packets_.size() > 1 && bytes_ - packets_.front().bytesBefore > 2 * Limits::kClipHistoryBytes)
    packets_.pop_front();
  return mark_;
}

double PacketTape::Place(const AVPacket& data) {
  // Reordering takes frames back a little, but never a keyframe.
  constexpr double kMostReordered = 32;
  if (track_->frameInterval > 0) interval_ = track_->frameInterval;
  const int64_t ticks = data.pts != AV_NOPTS_VALUE ? data.pts : data.dts;
  double time = mark_.reached + interval_;
  if (ticks != AV_NOPTS_VALUE) {
    const double stamp = static_cast<double>(ticks) * track_->secondsPerTick;
    const double step = stamp + mark_.offset - mark_.reached;
    if (!std::exchange(anchored_, true) ||
        step < ((data.flags & AV_PKT_FLAG_KEY) != 0 ? 0 : -kMostReordered * interval_)) {
      mark_.offset = time - stamp;
    } else if (track_->frameInterval == 0 && step < 2) {
      interval_ = std::max(0.001, interval_ + 0.1 * (std::max(step, 0.0) - interval_));
    }
    time = stamp + mark_.offset;
  }
  mark_.reached = std::max(mark_.reached, time);
  return time;
}

// RTSP's first packet has no stamp. The B-frames behind it would seem to be shown before it, and a clip would lose
// them.
void PacketTape::KeepGuessedKeyframeBefore(double time) {
  if (packets_.empty() || guessedKeyframe_ < packets_.front().index) return;
  double& guess = packets_[guessedKeyframe_ - packets_.front().index].time;
  if (time <= guess) guess = time - interval_;
}

void PacketTape::Cut() {
  const std::scoped_lock lock(mutex_);
  ++connection_;
}

void PacketTape::Forget(double time, int64_t packets) {
  const std::scoped_lock lock(mutex_);
  if (packets_.empty() || packets <= packets_.front().index) return;
  const auto last = packets_.begin() + (packets - 1 - packets_.front().index);
  auto first = packets_.begin();
  const auto isOfUse = [&](const TapedPacket& packet) {
    return packet.connection == last->connection && last->bytesBefore - packet.bytesBefore <= Limits::kClipHistoryBytes;
  };
  while (!isOfUse(*first)) ++first;
  for (auto packet = first; packet <= last && packet->time <= time; ++packet) {
    if (packet->keyframe) first = packet;
  }
  packets_.erase(packets_.begin(), first);
}

std::vector<TapedPacket> PacketTape::Read(int64_t first, int64_t end) const {
  const std::scoped_lock lock(mutex_);
  const auto at = [this](int64_t index) { return std::ranges::lower_bound(packets_, index, {}, &TapedPacket::index); };
  return {at(first), at(std::max(first, end))};
}

}  // namespace MxBase
