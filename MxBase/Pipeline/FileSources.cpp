#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Media/FrameClock.h"
#include "MxBase/Media/StillImage.h"
#include "MxBase/Media/VideoDecoder.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/Source.h"

namespace MxBase {
namespace {

class VideoFile final : public Source {
 public:
  VideoFile(const SourceSpec& spec, Device device) : name_(spec.name), path_(spec.uri), device_(std::move(device)) {}

  Reading Read() override {
    try {
      return ReadFrame();
    } catch (const Error& error) {
      Fail(error.Code(), "'{}': {}", path_, error.what());
    }
  }

  double Progress() const override { return open_ ? open_->demuxer.Progress() : 0; }

 private:
  struct Open {
    Open(const std::string& path, const Device& device) : demuxer(path), decoder(demuxer.Track(), device) {}
    Demuxer demuxer;
    VideoDecoder decoder;
  };

  Reading ReadFrame() {
    if (!open_) open_ = std::make_unique<Open>(path_, device_);
    std::optional<DecodedFrame> decoded = open_->decoder.Receive();
    while (!decoded && !drained_) {
      SendPacket();
      decoded = open_->decoder.Receive();
    }
    if (!decoded) return End();

    Frame frame;
    frame.interval = open_->demuxer.Track()->frameInterval;
    const FrameClock::Tick tick = clock_.Next(decoded->seconds, frame.interval);
    frame.frame = count_++;
    frame.time = tick.time;
    frame.afterDiscontinuity = tick.jumped;
    frame.file = path_;
    frame.picture = decoded->picture;
    if (decoded->orientation != Orientation{}) {
      frame.finishDecoding = [decoded = *decoded](Stream& stream) {
        return Upright(decoded.picture, decoded.orientation, stream);
      };
    }
    return {Reading::Kind::Frame, std::move(frame)};
  }

  // After a read error, the frames that the decoder holds are still good.
  void SendPacket() {
    AvPointer<AVPacket> packet;
    try {
      packet = open_->demuxer.Read();
    } catch (const Error& error) {
      readFailure_ = error;
    }
    drained_ = packet == nullptr;
    open_->decoder.Send(packet.get());
  }

  Reading End() const {
    const VideoDecoder& decoder = open_->decoder;
    if (readFailure_) throw Error(*readFailure_);
    if (count_ == 0)
      Fail(ErrorCode::Io, "no frame could be decoded{}{}", decoder.DamageCount() > 0 ? ": " : "", decoder.LastDamage());
    if (const int64_t missing = open_->demuxer.PacketsOutstanding(); missing > 0) {
      Fail(ErrorCode::Io, "the file is cut short: {} frames were read, and {} more are missing", count_, missing);
    }
    if (decoder.DamageCount() > 0) {
      Log(LogLevel::Warning, "{}: went on past {} damaged packet(s): {}", name_, decoder.DamageCount(),
          decoder.LastDamage());
    }
    return {};
  }

  std::string name_;
  std::string path_;
  Device device_;
  std::unique_ptr<Open> open_;
  FrameClock clock_;
  int64_t count_ = 0;
  bool drained_ = false;
  std::optional<Error> readFailure_;
};

// Pictures have no timestamps, so they count as one a second.
class ImageFiles final : public Source {
 public:
  explicit ImageFiles(const SourceSpec& spec) : files_(spec.files) {}

  Reading Read() override {
    if (next_ == files_.size()) return {};
    Frame frame;
    frame.frame = next_;
    frame.time = static_cast<double>(next_);
    frame.interval = 1;
    frame.file = files_[next_++];
    frame.finishDecoding = [path = frame.file](Stream& stream) { return ReadImage(path, stream.GetDevice()); };
    return {Reading::Kind::Frame, std::move(frame)};
  }

  double Progress() const override { return static_cast<double>(next_) / static_cast<double>(files_.size()); }

 private:
  std::vector<std::string> files_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Source> MakeSource(const SourceSpec& spec, const Device& device) {
  if (spec.kind == SourceSpec::Kind::Images) return std::make_unique<ImageFiles>(spec);
  return std::make_unique<VideoFile>(spec, device);
}

}  // namespace MxBase
