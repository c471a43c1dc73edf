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

class OwnSource final : public PushSource {
 public:
  OwnSource(std::string uri, const Device& device)
      : PushSource(std::make_shared<PushQueue>(device)), uri_(std::move(uri)) {}

  void Start(const std::function<void()>& wake) override {
    PushSource::Start(wake);
    reader_ = std::jthread([this](const std::stop_token& stop) {
      try {
        CustomSourceFor(uri_).value().read(uri_, *queue_, stop);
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
    return reading;
  }

 private:
  std::string uri_;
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
  return std::make_unique<OwnSource>(spec.uri, device);
}

}  // namespace MxBase
