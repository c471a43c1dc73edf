#include <thread>

#include "MxBase/Core/Extensions.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Pipeline/Sources/PushQueue.h"
#include "MxBase/Pipeline/Sources/Sources.h"

namespace MxBase {
namespace {

Extensions<CustomSource>& Registered() {
  static auto* const sources = new Extensions<CustomSource>("source", [](const CustomSource& source) {
    CheckExtension("source", source.name, {}, {"file", "http", "https", "rtmp", "rtmps", "rtsp", "rtsps"}, {});
    if (!source.read) Fail(ErrorCode::InvalidArgument, "the source '{}' needs a 'read'", source.name);
  });
  return *sources;
}

class OwnSource final : public PushSource, PictureSink {
 public:
  OwnSource(const SourceSpec& spec, const Device& device)
      : PushSource(std::make_shared<PushQueue>(device)),
        uri_(spec.uri),
        maxFps_(spec.keys.Has("max_fps") ? spec.keys.Number("max_fps") : 0) {}

  void Start(const std::function<void()>& wake) override {
    PushSource::Start(wake);
    reader_ = std::jthread([this](const std::stop_token& stop) {
      try {
        CustomSourceFor(uri_).value().read(uri_, *this, stop);
      } catch (...) {
        if (!stop.stop_requested()) failure_ = CurrentError();
      }
      over_ = true;
      queue_->Close();
      queue_->wake();
    });
  }

  void Stop() override {
    reader_.request_stop();
    PushSource::Stop();
  }

  Reading Read() override {
    Reading reading = PushSource::Read();
    if (reading.kind == Reading::Kind::End && over_ && failure_) throw Error(*failure_);
    if (reading.kind != Reading::Kind::Frame) return reading;
    Frame& frame = reading.frame;
    // The usual interval follows a change of rate, but hardly a single pause.
    const double step = frame.time - std::exchange(lastTime_, frame.time);
    if (step > 0) interval_ = interval_ > 0 ? std::lerp(interval_, std::min(step, 4 * interval_), 0.1) : step;
    if (interval_ > 0) frame.interval = interval_;
    if (maxFps_ == 0) return reading;
    const int64_t period = PeriodAt(frame.time, frame.interval, maxFps_);
    frame.interval = std::max(frame.interval, 1 / maxFps_);
    if (period <= lastPeriod_) return {Reading::Kind::Nothing};
    lastPeriod_ = period;
    return reading;
  }

  void Report(SourceSummary& summary) const override { summary.dropped = dropped_; }

 private:
  PushStatus Push(const Image& picture, const PushOptions& options) override {
    return Counted(queue_->Push(picture, options));
  }
  PushStatus PushEncoded(std::span<const std::byte> bytes, const PushOptions& options) override {
    return Counted(queue_->PushEncoded(bytes, options));
  }
  PushStatus Counted(PushStatus status) {
    dropped_ += status == PushStatus::Full ? 1 : 0;
    return status;
  }

  std::string uri_;
  double maxFps_;
  double lastTime_ = 0;
  double interval_ = 0;
  int64_t lastPeriod_ = -1;
  std::atomic<int64_t> dropped_ = 0;
  std::optional<Error> failure_;
  std::atomic<bool> over_ = false;
  std::jthread reader_;
};

}  // namespace

void RegisterSource(const CustomSource& source) {
  Registered().Add(source);
}

std::optional<CustomSource> CustomSourceFor(const std::string& uri) {
  for (const CustomSource& source : Registered().With({})) {
    if (Lowercase(uri).starts_with(source.name + "://")) return source;
  }
  return std::nullopt;
}

std::unique_ptr<Source> MakeCustomSource(const SourceSpec& spec, const Device& device) {
  return std::make_unique<OwnSource>(spec, device);
}

}  // namespace MxBase
