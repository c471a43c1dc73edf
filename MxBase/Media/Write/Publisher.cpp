#include "MxBase/Media/Write/Publisher.h"

extern "C" {
#include <libavcodec/avcodec.h>
}

#include <algorithm>
#include <deque>
#include <utility>

#include "MxBase/Core/Log.h"
#include "MxBase/Media/Write/PublisherSession.h"

namespace MxBase {
namespace {

constexpr std::chrono::milliseconds kLongestGoodbye(500);

bool IsKeyframe(const AvPointer<AVPacket>& packet) {
  return (packet->flags & AV_PKT_FLAG_KEY) != 0;
}

}  // namespace

// What the two threads share.
class Publisher::Outbox {
 public:
  Outbox(std::string name, Url url, Trust trust, const AVCodecParameters& parameters)
      : name_(std::move(name)),
        url_(std::move(url)),
        trust_(std::move(trust)),
        parameters_(AvOwn(avcodec_parameters_alloc())) {
    AvCheck(avcodec_parameters_copy(parameters_.get(), &parameters), "cannot publish");
  }

  // At most one keyframe waits, so the encoder's distance between them bounds the queue.
  void Push(AvPointer<AVPacket> packet) {
    const std::scoped_lock lock(mutex_);
    if (IsKeyframe(packet) && std::ranges::any_of(packets_, IsKeyframe)) packets_.clear();
    packets_.push_back(std::move(packet));
    changed_.notify_all();
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    if (!closedAt_) closedAt_ = Connection::Clock::now();
    changed_.notify_all();
  }

  // One attempt. It returns when there is no more to do.
  void Deliver(Connection::Control& control) {
    if (!Abandoned()) {
      PublisherSession session(url_, trust_, *parameters_, control);
      bool started = false;
      while (const AvPointer<AVPacket> packet = Pop()) {
        if (!started && !IsKeyframe(packet)) continue;
        session.Write(*packet);
        if (!std::exchange(started, true)) NoteSuccess();
      }
    }
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    changed_.notify_all();
  }

  void NoteFailure(const std::string& reason) {
    std::unique_lock lock(mutex_);
    const bool news = std::exchange(outage_, reason) != reason;
    changed_.notify_all();
    lock.unlock();
    if (news) Log(LogLevel::Warning, "{}: trying again to publish to {} ({})", name_, Shown(url_), reason);
  }

  bool Finished() const {
    const std::scoped_lock lock(mutex_);
    return finished_;
  }

  void WaitForGoodbye() {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, closedAt_.value() + kLongestGoodbye, [this] { return finished_ || outage_; });
  }

  std::string Failure() const {
    const std::scoped_lock lock(mutex_);
    if (everReached_) return "";
    return fmt::format("{}: nothing reached {} ({})", name_, Shown(url_), outage_.value_or("no answer"));
  }

 private:
  // Null after Close, once nothing is waiting.
  AvPointer<AVPacket> Pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closedAt_ || !packets_.empty(); });
    if (packets_.empty()) return nullptr;
    AvPointer<AVPacket> packet = std::move(packets_.front());
    packets_.pop_front();
    return packet;
  }

  bool Abandoned() const {
    const std::scoped_lock lock(mutex_);
    return closedAt_ && outage_;
  }

  void NoteSuccess() {
    Log(LogLevel::Info, "{}: publishing to {}", name_, Shown(url_));
    const std::scoped_lock lock(mutex_);
    everReached_ = true;
    outage_.reset();
  }

  std::string name_;
  Url url_;
  Trust trust_;
  AvPointer<AVCodecParameters> parameters_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<AvPointer<AVPacket>> packets_;
  std::optional<Connection::Clock::time_point> closedAt_;
  std::optional<std::string> outage_;  // Its reason.
  bool everReached_ = false;
  bool finished_ = false;
};

std::string Publisher::Shown(const Url& url) {
  std::string path = url.path.substr(0, url.path.find('?'));
  // The last part of an RTMP path is often the key to someone's channel.
  if (url.scheme != "rtsp") path = path.substr(0, path.rfind('/') + 1) + "***";
  return WithoutPasswords(fmt::format("{}://{}{}", url.scheme, url.host, path));
}

Publisher::Publisher(const std::string& name, const Url& url, const Trust& trust, const AVCodecParameters& parameters)
    : outbox_(std::make_shared<Outbox>(name, url, trust, parameters)),
      connection_([outbox = outbox_](Connection::Control& control) { outbox->Deliver(control); },
                  [outbox = outbox_](const std::string& reason) { outbox->NoteFailure(reason); }) {}

Publisher::~Publisher() {
  Close();
}

void Publisher::Send(AvPointer<AVPacket> packet) {
  outbox_->Push(std::move(packet));
}

void Publisher::Close() {
  outbox_->Close();
}

bool Publisher::IsClosed() const {
  return outbox_->Finished();
}

void Publisher::WaitUntilClosed() {
  Close();
  outbox_->WaitForGoodbye();
  connection_.Stop();
}

std::string Publisher::Failure() const {
  return outbox_->Failure();
}

}  // namespace MxBase
