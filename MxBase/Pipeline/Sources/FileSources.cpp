#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Media/Read/StillImage.h"
#include "MxBase/Pipeline/Sources/SourceKeys.h"
#include "MxBase/Pipeline/Sources/Sources.h"
#include "MxBase/Pipeline/Sources/StartTime.h"

namespace MxBase {
namespace {

// Under `max_fps` the next frame may be minutes away, and cameras and Ctrl-C must not wait for it.
// The first frame comes in one turn, even behind the most threads.
constexpr int kPacketsPerTurn = 16 + kMostDecodeThreads;

class VideoFile final : public Source {
 public:
  VideoFile(const SourceSpec& spec, const Device& device)
      : spec_(spec),
        path_(spec.uri),
        loops_(spec.keys.Flag("loop")),
        startTime_(spec.keys),
        reader_(ReaderFor(spec, device)) {}

  Reading Read() override {
    try {
      return ReadFrame();
    } catch (const Error& error) {
      Fail(error.Code(), "'{}': {}", path_, error.what());
    }
  }

  bool WaitsForStages() const override { return reader_.WaitsForStages(); }
  void Hear(const Frame& frame) override { reader_.Hear(frame); }

  double Progress() const override { return demuxer_ && !loops_ ? demuxer_->Progress() : 0; }
  void Report(SourceSummary& summary) const override { summary.smeared = reader_.Reader().Smeared(); }

 private:
  Reading ReadFrame() {
    if (!demuxer_) {
      start_ = startTime_.Of(path_);
      demuxer_.emplace(Address::OfFile(path_, spec_.keys));
    }
    std::optional<NumberedFrame> numbered = reader_.Receive();
    for (int sent = 0; !numbered && (!drained_ || reader_.HasBacklog()); numbered = reader_.Receive()) {
      if (++sent > kPacketsPerTurn || reader_.HasBacklog()) return {Reading::Kind::Nothing};
      SendPacket();
    }
    if (!numbered) return End();
    gaveFrame_ = true;
    Reading reading = ReadingOf(*numbered);
    reading.frame.file = path_;
    if (start_) reading.frame.timestamp = After(*start_, reading.frame.time);
    return reading;
  }

  // After a read error, the frames that the decoder holds are still good.
  void SendPacket() {
    AvPointer<AVPacket> packet;
    try {
      packet = demuxer_->Read();
    } catch (const Error& error) {
      readFailure_ = error;
    }
    drained_ = packet == nullptr;
    drained_ ? reader_.Drain() : reader_.Send(Taped({demuxer_->Track(), std::move(packet)}, spec_));
  }

  Reading End() {
    const FrameReader& reader = reader_.Reader();
    if (readFailure_) throw Error(*readFailure_);
    if (!gaveFrame_)
      Fail(ErrorCode::Io, "no frame could be decoded{}{}", reader.DamageCount() > 0 ? ": " : "", reader.LastDamage());
    demuxer_->CheckComplete();
    const bool warns = !std::exchange(warned_, true);
    if (warns && demuxer_->StrayStamps() > 0)
      Log(LogLevel::Warning, "{}: mended {} stray timestamp(s)", spec_.name, demuxer_->StrayStamps());
    if (warns && reader.Smeared() > 0)
      Log(LogLevel::Warning, "{}: skipped {} frame(s) whose keyframe is missing", spec_.name, reader.Smeared());
    if (warns && reader.DamageCount() > 0) {
      Log(LogLevel::Warning, "{}: went on past {} damaged packet(s): {}", spec_.name, reader.DamageCount(),
          reader.LastDamage());
    }
    if (!loops_) return {};
    demuxer_.reset();
    drained_ = false;
    return {Reading::Kind::Nothing};
  }

  SourceSpec spec_;
  std::string path_;
  bool loops_;
  StartTime startTime_;
  std::optional<Timestamp> start_;
  std::optional<Demuxer> demuxer_;
  Sleeper reader_;
  bool gaveFrame_ = false;
  bool drained_ = false;
  bool warned_ = false;
  std::optional<Error> readFailure_;
};

// Pictures have no timestamps, so they count as one a second.
class ImageFiles final : public Source {
 public:
  explicit ImageFiles(const SourceSpec& spec)
      : files_(spec.files), loops_(spec.keys.Flag("loop")), startTime_(spec.keys) {}

  Reading Read() override {
    if (next_ == files_.size() && !loops_) return {};
    Frame frame;
    frame.frame = next_;
    frame.time = static_cast<double>(next_);
    frame.interval = 1;
    frame.file = files_[next_++ % files_.size()];
    frame.attachments.Edit<PendingDecode>().finish = [path = frame.file](Stream& stream) {
      return ReadImage(path, stream.GetDevice());
    };
    try {
      const std::optional<Timestamp> start = startTime_.Of(frame.file);
      if (start) frame.timestamp = After(*start, startTime_.DependsOnName() ? 0 : frame.time);
    } catch (const Error& error) {
      frame.attachments.Edit<PendingDecode>().finish = [error](Stream&) -> Image {
        throw Error(error);
      };  // Fails this picture alone.
    }
    return {Reading::Kind::Frame, std::move(frame)};
  }

  double Progress() const override {
    return loops_ ? 0 : static_cast<double>(next_) / static_cast<double>(files_.size());
  }

 private:
  std::vector<std::string> files_;
  bool loops_;
  StartTime startTime_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Source> MakeVideoFile(const SourceSpec& spec, const Device& device) {
  return std::make_unique<VideoFile>(spec, device);
}

std::unique_ptr<Source> MakeImageFiles(const SourceSpec& spec) {
  return std::make_unique<ImageFiles>(spec);
}

}  // namespace MxBase
