#include "MxBase/Pipeline/Sources/Receiver.h"

extern "C" {
#include <libavcodec/packet.h>
#include <libavutil/avutil.h>
}

#include <algorithm>
#include <deque>

#include "MxBase/Core/Fail.h"
#include "MxBase/Pipeline/Sources/Sources.h"

namespace MxBase {
namespace {

using Clock = Connection::Clock;

// Lets packets go at the speed of their timestamps.
class Pacer {
 public:
  void Wait(const AVPacket& packet, const VideoTrack& track, bool remote, Connection::Control& control) {
    constexpr double kLongestStep = 10;
    // A stream that comes in pieces sets its own delay: waiting for a late piece adds to it, and playing a little fast
    // takes it away again.
    constexpr double kRemoteSpeed = 1.02;
    const std::optional<double> stamp = packet.dts != AV_NOPTS_VALUE
                                            ? std::optional(static_cast<double>(packet.dts) * track.secondsPerTick)
                                            : std::nullopt;
    double step = stamp && lastStamp_ ? *stamp - *lastStamp_ : -1;
    if (step < 0 || step > kLongestStep) step = track.frameInterval;
    lastStamp_ = stamp;
    due_ = due_ ? *due_ + ToDuration(remote ? step / kRemoteSpeed : step) : Clock::now();
    if (remote) due_ = std::max(*due_, Clock::now());
    control.SleepUntil(*due_);
  }

 private:
  std::optional<double> lastStamp_;
  std::optional<Clock::time_point> due_;
};

class Receiver {
 public:
  Receiver(const SourceSpec& spec, std::function<void(Delivery)> deliver)
      : spec_(spec),
        address_(spec.kind == SourceSpec::Kind::Camera ? Address::OfCamera(spec.uri, spec.keys)
                                                       : Address::OfFile(spec.uri, spec.keys)),
        deliver_(std::move(deliver)) {}

  void operator()(Connection::Control& control) {
    for (const auto& [stage, tape] : spec_.tapes) tape->Cut();
    try {
      Pacer pacer;
      do {
        Play(control, pacer);
      } while (spec_.keys.Flag("loop"));
      deliver_({Delivery::Kind::End});
    } catch (const Error& error) {
      if (address_.kind != Address::Kind::File || control.Stopped()) throw;
      deliver_({Delivery::Kind::End, {}, error.what()});  // A file would be no better the next time.
    }
  }

 private:
  // Returns at the end of a recording. A camera has no end, so there it throws.
  void Play(Connection::Control& control, Pacer& pacer) {
    control.Allow(spec_.keys.Number("connect_timeout"), "no answer within");
    Demuxer demuxer(address_, &control,
                    [&] { control.Allow(spec_.keys.Number("first_frame_timeout"), "no picture within"); });
    const bool isFile = address_.kind == Address::Kind::File;
    const bool isRecording = isFile || demuxer.HasEnd();
    // An HLS encoder that stops leaves a finished playlist behind, until it starts again.
    if (isRecording && wasLive_) Fail(ErrorCode::Io, "the stream ended");
    wasLive_ = !isRecording;
    const double silence = spec_.keys.Number(demuxer.ComesInPieces() ? "first_frame_timeout" : "read_timeout");
    bool started = false;
    while (AvPointer<AVPacket> data = demuxer.Read()) {
      Packet packet{demuxer.Track(), std::move(data)};
      const bool repeated = wasLive_ && demuxer.ComesInPieces() && packet.IsKeyframe() && CameBefore(*packet.data);
      started |= isFile || (packet.IsKeyframe() && !repeated);
      if (!started) continue;
      const bool paced = isRecording || demuxer.ComesInPieces();
      if (paced) pacer.Wait(*packet.data, *packet.track, !isFile, control);
      control.ThrowIfInterrupted();
      deliver_({.kind = Delivery::Kind::Packet, .packet = Taped(std::move(packet), spec_), .paced = paced});
      control.Allow(silence, "nothing received for");
    }
    if (!isRecording) Fail(ErrorCode::Io, "the stream ended");
    if (!started) Fail(ErrorCode::Io, "it holds no frame");
  }

  // A new connection starts with the playlist's last segment, which the one before may have played.
  bool CameBefore(const AVPacket& keyframe) {
    constexpr size_t kRemembered = 16;
    const std::pair mark(keyframe.dts, keyframe.size);
    if (std::ranges::find(keyframes_, mark) != keyframes_.end()) return true;
    keyframes_.push_back(mark);
    if (keyframes_.size() > kRemembered) keyframes_.pop_front();
    return false;
  }

  SourceSpec spec_;
  Address address_;
  std::function<void(Delivery)> deliver_;
  bool wasLive_ = false;
  std::deque<std::pair<int64_t, int>> keyframes_;
};

}  // namespace

std::unique_ptr<Connection> StartReceiving(const SourceSpec& spec, const std::function<void(Delivery)>& deliver) {
  return std::make_unique<Connection>(
      Receiver(spec, deliver), [deliver](const std::string& reason) { deliver({Delivery::Kind::Down, {}, reason}); });
}

}  // namespace MxBase
