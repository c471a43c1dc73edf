// Decodes what a Receiver has queued, drops what is late, and tells when the source comes and goes.
extern "C" {
#include <libavcodec/packet.h>
#include <libavutil/avutil.h>
}

#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Pipeline/Results/EventId.h"
#include "MxBase/Pipeline/Sources/DriftCorrector.h"
#include "MxBase/Pipeline/Sources/Receiver.h"
#include "MxBase/Pipeline/Sources/Sources.h"
#include "MxBase/Pipeline/Sources/Substream.h"

namespace MxBase {
namespace {

using Clock = Delivery::Clock;
using Kind = Delivery::Kind;

// How long one turn may spend on late frames. Past that, decoding itself is what cannot keep up.
constexpr std::chrono::milliseconds kCatchUpBudget(60);
// Timestamps that run this many seconds ahead of the arrivals have jumped.
constexpr double kLargestLead = 10;

class LiveSource final : public Source {
 public:
  LiveSource(const SourceSpec& spec, const Device& device)
      : spec_(spec), maxDelay_(ToDuration(spec.keys.Number("max_delay"))), reader_(ReaderFor(spec, device)) {}
  ~LiveSource() override { queue_->wake.Disconnect(); }

  void Start(const std::function<void()>& wake) override {
    queue_->wake.Connect(wake);
    const auto main = std::make_shared<MainStream>(spec_.name);
    const bool split = spec_.keys.Has("substream");
    if (split && !spec_.tapes.empty())
      mainConnection_ = StartReceiving(spec_, [main](const Delivery& delivery) { main->Note(delivery); });
    connection_ = StartReceiving(split ? SubstreamOf(spec_) : spec_, [queue = queue_, main, split](Delivery delivery) {
      if (split && delivery.kind == Kind::Packet) delivery.packet.receipt.mark = main->MarkOf(delivery);
      queue->Push(std::move(delivery));
    });
  }

  void Stop() override {
    stopped_ = true;
    if (connection_) connection_->Stop();
    if (mainConnection_) mainConnection_->Stop();
  }

  bool Ready() const override { return waiting_ || notice_ || !queue_->Empty() || reader_.HasBacklog(); }
  // What it has held back may show anything.
  bool OwesFrames() const override { return reader_.IsAsleep() || reader_.HasBacklog() || IsCatchingUp(); }
  bool WaitsForStages() const override { return !waiting_ && reader_.WaitsForStages(); }
  void Hear(const Frame& frame) override { reader_.Hear(frame); }
  void SetWatched(bool watched) override { reader_.StayAwake(watched); }
  double SecondsHeld() const override { return reader_.SecondsHeld(); }

  Reading Read() override {
    if (stopped_ && reader_.IsAsleep() && !reader_.HasBacklog() && !IsCatchingUp()) reader_.Drain();
    if (!waiting_) waiting_ = Decode();
    if (!waiting_ && (!notice_ || reader_.HasBacklog())) return {Reading::Kind::Nothing};
    if (!waiting_) return Announce(*std::exchange(notice_, std::nullopt));
    if (state_ == State::Up) return *std::exchange(waiting_, std::nullopt);
    Log(LogLevel::Info, "{}: up", spec_.name);
    state_ = State::Up;
    lastReason_.clear();
    return EventAt(waiting_->frame.time, *waiting_->frame.timestamp, "source_up", {});
  }

  void Report(SourceSummary& summary) const override {
    summary.dropped = reader_.Reader().Dropped();
    summary.smeared = reader_.Reader().Smeared();
    summary.outages = outages_;
    summary.down = state_ == State::Down;
  }

 private:
  enum class State { Starting, Up, Down };

  struct Moment {
    double time = 0;
    Clock::time_point arrival;
  };

  bool IsCatchingUp() const { return reader_.SecondsSaved() > 0 && !queue_->Empty(); }
  Clock::time_point Cutoff() const { return Clock::now() - maxDelay_ - ToDuration(reader_.SecondsSaved()); }

  std::optional<Reading> Decode() {
    const Clock::time_point start = Clock::now();
    bool overBudget = false;
    std::optional<NumberedFrame> numbered = Receive();
    for (; !numbered && !notice_ && (!stopped_ || IsCatchingUp()) && !reader_.HasBacklog(); numbered = Receive()) {
      std::optional<Delivery> delivery = queue_->Pop(Cutoff());
      if (!delivery) return std::nullopt;
      overBudget = Clock::now() - start > kCatchUpBudget;
      if (overBudget) delivery->packet.late = false;  // A late result is better than none at all.
      Send(std::move(*delivery));
    }
    if (overBudget) queue_->Shed(Cutoff());
    if (!numbered) return std::nullopt;
    Reading reading = ReadingOf(*numbered);
    if (numbered->preview) return reading;
    Frame& frame = reading.frame;
    const Receipt& receipt = numbered->receipt;
    if (frame.afterDiscontinuity) drift_.Restart();
    if (!paced_) drift_.Correct(frame.time, ToSeconds(receipt.arrival.time_since_epoch()));
    frame.time = latestTime_ = std::max(frame.time + drift_.Correction(), latestTime_);
    frame.timestamp = receipt.timestamp;
    if (!spec_.files.empty()) frame.file = spec_.uri;
    lastFrame_ = {frame.time, receipt.arrival};
    barrenSince_.reset();
    return reading;
  }

  void Send(Delivery delivery) {
    if (delivery.kind != Kind::Packet) {
      reader_.Drain();
      notice_ = std::move(delivery);
      return;
    }
    Packet& packet = delivery.packet;
    const bool reconnected = std::exchange(track_, packet.track) != packet.track;
    if (!reconnected && abandoned_) return;
    abandoned_ = false;
    const bool leapt = Leapt(delivery);
    if (spec_.files.empty() && (reconnected || leapt)) packet.resumeAt = TimeAt(delivery.arrival) - drift_.Correction();
    paced_ = delivery.paced;
    packet.receipt.arrival = arrival_ = delivery.arrival;
    packet.receipt.timestamp = delivery.timestamp;
    const double patience = spec_.keys.Number("first_frame_timeout");
    const double period = spec_.keys.Has("max_fps") ? 1 / spec_.keys.Number("max_fps") : 0;
    if (!barrenSince_ || reconnected || packet.late || packet.lostBefore > 0 || reader_.IsAsleep())
      barrenSince_ = arrival_;
    if (ToSeconds(arrival_ - *barrenSince_) > patience + period) {
      return Abandon(fmt::format("no picture could be decoded within {} s", patience));
    }
    reader_.Send(std::move(packet));
  }

  bool Leapt(const Delivery& delivery) {
    if (delivery.packet.data->pts == AV_NOPTS_VALUE) return false;
    const double stamp = static_cast<double>(delivery.packet.data->pts) * track_->secondsPerTick;
    return stamp - std::exchange(stamp_, stamp) - ToSeconds(delivery.arrival - arrival_) > kLargestLead;
  }

  std::optional<NumberedFrame> Receive() {
    try {
      return reader_.Receive();
    } catch (const Error& error) {
      Abandon(error.what());
      return std::nullopt;
    }
  }

  // The camera may do better on a new connection, or after someone has changed its settings.
  void Abandon(const std::string& reason) {
    if (!spec_.files.empty()) Fail(ErrorCode::Io, "'{}': {}", spec_.uri, reason);
    if (!std::exchange(abandoned_, true)) connection_->Break(reason);
  }

  Reading Announce(const Delivery& notice) {
    if (notice.kind == Kind::End && !notice.reason.empty()) Fail(ErrorCode::Io, "'{}': {}", spec_.uri, notice.reason);
    if (notice.kind == Kind::End) return {};
    if (std::exchange(lastReason_, notice.reason) != notice.reason) {
      Log(LogLevel::Warning, "{}: down, and trying again: {}", spec_.name, notice.reason);
    }
    if (std::exchange(state_, State::Down) == State::Down) return {Reading::Kind::Nothing};
    ++outages_;
    return EventAt(TimeAt(notice.arrival), notice.timestamp, "source_down", {{"reason", notice.reason}});
  }

  double TimeAt(Clock::time_point arrival) const {
    return lastFrame_ ? lastFrame_->time + ToSeconds(arrival - lastFrame_->arrival) : 0;
  }

  Reading EventAt(double time, Timestamp timestamp, const char* type, Params fields) {
    Reading reading{Reading::Kind::Event};
    reading.frame.time = latestTime_ = time;
    reading.frame.timestamp = timestamp;
    reading.frame.events = {{EventSeed(spec_), type, std::move(fields)}};
    return reading;
  }

  SourceSpec spec_;
  Clock::duration maxDelay_;
  std::shared_ptr<PacketQueue> queue_ = std::make_shared<PacketQueue>();
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Connection> mainConnection_;  ///< For clips, where the frames come from a sub-stream.
  Sleeper reader_;
  std::atomic<bool> stopped_ = false;

  State state_ = State::Starting;
  std::string lastReason_;
  int64_t outages_ = 0;
  std::optional<Reading> waiting_;  ///< Behind its source_up event.
  std::optional<Delivery> notice_;  ///< Behind the frames that the decoder holds.
  std::optional<Moment> lastFrame_;
  double latestTime_ = 0;
  DriftCorrector drift_;

  // Of the latest packet.
  std::shared_ptr<const VideoTrack> track_;
  bool abandoned_ = false;
  bool paced_ = false;
  double stamp_ = 0;
  Clock::time_point arrival_;

  /// The arrival of the first packet since the last frame. The silence before it is for `read_timeout` to judge.
  std::optional<Clock::time_point> barrenSince_;
};

}  // namespace

std::unique_ptr<Source> MakeLiveSource(const SourceSpec& spec, const Device& device) {
  return std::make_unique<LiveSource>(spec, device);
}

}  // namespace MxBase
