// Both codecs count their pictures from the last keyframe, so after a lost one the count starts over unannounced.
#include "MxBase/Media/Read/KeyframeWatch.h"

extern "C" {
#include <libavcodec/avcodec.h>
}

#include <algorithm>
#include <array>

namespace MxBase {
namespace {

// A stream that sends no further keyframe heals in other ways.
constexpr int kLongestSmear = 300;

// Reads the head of an H.264 unit. Past its end there are only ones.
class Bits {
 public:
  explicit Bits(std::span<const uint8_t> unit) {
    constexpr size_t kLongestHead = 512;
    int zeros = 0;
    for (const uint8_t byte : unit.first(std::min(unit.size(), kLongestHead)).subspan(1)) {
      // A 3 after two zeros only keeps them from looking like a start code.
      if (zeros < 2 || byte != 3) bytes_.push_back(byte);
      zeros = byte == 0 ? zeros + 1 : 0;
    }
  }

  uint32_t Fixed(int count) {
    uint32_t value = 0;
    for (; count > 0; --count, ++at_)
      value = value << 1U | (at_ / 8 < bytes_.size() ? bytes_[at_ / 8] >> (7 - at_ % 8) & 1U : 1U);
    return value;
  }

  uint32_t Golomb() {
    int zeros = 0;
    while (zeros < 31 && Fixed(1) == 0) ++zeros;
    return (1U << zeros) - 1 + Fixed(zeros);
  }

 private:
  std::vector<uint8_t> bytes_;
  size_t at_ = 0;
};

void SkipScalingLists(Bits& bits) {
  for (int list = 0; list < 8; ++list) {
    if (bits.Fixed(1) == 0) continue;
    uint32_t scale = 8;
    for (int i = 0; i < (list < 6 ? 16 : 64) && scale != 0; ++i) {
      const uint32_t code = bits.Golomb();
      scale = (code % 2 == 1 ? scale + (code + 1) / 2 : scale - code / 2) % 256;
    }
  }
}

/// Calls `visit` with each unit, from its first byte on, until that returns true.
template <typename Visit>
void ForEachUnit(std::span<const uint8_t> bytes, size_t lengthBytes, const Visit& visit) {
  constexpr std::array<uint8_t, 3> kStartCode{0, 0, 1};
  while (bytes.size() > lengthBytes) {
    size_t length = 0;
    for (const uint8_t byte : bytes.first(lengthBytes)) length = length << 8U | byte;
    bytes = lengthBytes > 0 ? bytes.subspan(lengthBytes)
                            : std::span(std::ranges::search(bytes, kStartCode).end(), bytes.end());
    if (bytes.empty() || visit(bytes)) return;
    bytes = bytes.subspan(std::min(length, bytes.size()));
  }
}

bool IsKeyframe(const AVPacket& packet) {
  return (packet.flags & AV_PKT_FLAG_KEY) != 0;
}

}  // namespace

KeyframeWatch::KeyframeWatch(const VideoTrack& track)
    : h264_(track.parameters->codec_id == AV_CODEC_ID_H264), parser_(nullptr, &av_parser_close) {
  const AVCodecParameters& parameters = *track.parameters;
  if (parameters.codec_id == AV_CODEC_ID_HEVC) {
    codec_ = AvOwn(avcodec_alloc_context3(nullptr));
    AvCheck(avcodec_parameters_to_context(codec_.get(), &parameters), "cannot start the decoder");
    // MP4's record has the size of lengths in its 22nd byte.
    if (parameters.extradata_size > 21 && parameters.extradata[0] == 1)
      lengthBytes_ = (parameters.extradata[21] & 3U) + 1;
    parser_.reset(av_parser_init(AV_CODEC_ID_HEVC));
    if (parser_) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  }
  if (!h264_) return;
  // MP4's record has the size of lengths in its fifth byte, and its first sequence parameters after the eighth.
  const std::span<const uint8_t> extra(parameters.extradata, parameters.extradata_size);
  if (extra.size() > 8 && extra[0] == 1) {
    lengthBytes_ = (extra[4] & 3U) + 1;
    ReadSequenceParameters(extra.subspan(8));
    return;
  }
  ForEachUnit(extra, 0, [&](std::span<const uint8_t> unit) {
    ReadSequenceParameters(unit);
    return false;
  });
}

bool KeyframeWatch::IsSmeared(const AVPacket& packet) {
  const bool lost = h264_ ? FrameNumberStartsOver(packet) : parser_ && OrderRepeats(packet);
  smeared_ = IsKeyframe(packet) ? 0 : smeared_ > 0 ? smeared_ - 1 : lost ? kLongestSmear : 0;
  return smeared_ > 0;
}

bool KeyframeWatch::ChangesParameters(const AVPacket& keyframe) {
  std::vector<uint8_t> sets;
  const std::span<const uint8_t> bytes(keyframe.data, keyframe.size);
  const uint8_t* begun = nullptr;
  ForEachUnit(bytes, lengthBytes_, [&](std::span<const uint8_t> unit) {
    if (begun != nullptr) sets.insert(sets.end(), begun, unit.data() - (lengthBytes_ > 0 ? lengthBytes_ : 3));
    while (!sets.empty() && sets.back() == 0) sets.pop_back();
    const unsigned type = h264_ ? unit[0] & 31U : unit[0] >> 1U & 63U;
    begun = (h264_ ? type == 7 || type == 8 : type >= 32 && type <= 34) ? unit.data() : nullptr;
    return type <= (h264_ ? 5 : 31);  // The picture begins.
  });
  return av_packet_get_side_data(&keyframe, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr ||
         (!sets.empty() && std::exchange(parameterSets_, sets) != sets);
}

// ITU-T H.264, 7.3.2.1.1.
void KeyframeWatch::ReadSequenceParameters(std::span<const uint8_t> unit) {
  constexpr uint32_t kHighProfile = 100;
  if ((unit[0] & 31U) != 7) return;
  frameNumberBits_ = 0;
  Bits bits(unit);
  const uint32_t profile = bits.Fixed(8);
  bits.Fixed(16);
  bits.Golomb();
  if (profile >= kHighProfile) {
    if (bits.Golomb() == 3) return;  // 4:4:4 may send its planes apart.
    bits.Golomb();
    bits.Golomb();
    bits.Fixed(1);
    if (bits.Fixed(1) == 1) SkipScalingLists(bits);
  } else if (profile != 66 && profile != 77 && profile != 88) {
    return;
  }
  const uint32_t numberBits = bits.Golomb() + 4;
  const uint32_t orderType = bits.Golomb();
  if (orderType == 1 || numberBits > 16) return;
  if (orderType == 0) bits.Golomb();
  bits.Golomb();
  const bool allowsGaps = bits.Fixed(1) == 1;
  if (!allowsGaps) frameNumberBits_ = static_cast<int>(numberBits);
}

bool KeyframeWatch::FrameNumberStartsOver(const AVPacket& packet) {
  bool startsOver = false;
  ForEachUnit({packet.data, static_cast<size_t>(packet.size)}, lengthBytes_, [&](std::span<const uint8_t> unit) {
    ReadSequenceParameters(unit);
    const unsigned type = unit[0] & 31U;
    if (type != 1 && type != 5) return false;
    if (frameNumberBits_ == 0) return true;
    Bits bits(unit);
    bits.Golomb();
    const bool intra = bits.Golomb() % 5 == 2;
    bits.Golomb();
    const uint32_t number = bits.Fixed(frameNumberBits_);
    const uint32_t step = lastReference_ ? (number - *lastReference_) % (1U << frameNumberBits_) : 0;
    startsOver = step > 1 && number >= 1 && number <= 2;
    if ((unit[0] & 0x60U) != 0 || step > 1) lastReference_ = number;
    // An intra picture that is no keyframe may set the count back by a command of its own.
    if (intra && type == 1) lastReference_.reset();
    return true;
  });
  return startsOver;
}

bool KeyframeWatch::OrderRepeats(const AVPacket& packet) {
  uint8_t* data = nullptr;
  int size = 0;
  constexpr int kNoPicture = INT32_MIN;
  parser_->output_picture_number = kNoPicture;
  av_parser_parse2(parser_.get(), codec_.get(), &data, &size, packet.data, packet.size, 0, 0, 0);
  const int place = parser_->output_picture_number;
  if (IsKeyframe(packet)) {
    shown_.reset();
    startedAtZero_ = place == 0;
  }
  if (!startedAtZero_ || place < 1 || place >= static_cast<int>(shown_.size())) return false;
  const bool repeats = shown_.test(place);
  shown_.set(place);
  return repeats;
}

}  // namespace MxBase
