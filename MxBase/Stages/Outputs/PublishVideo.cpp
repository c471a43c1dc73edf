#include <list>
#include <mutex>
#include <optional>

#include "MxBase/Core/Config.h"
#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Media/Write/Publisher.h"
#include "MxBase/Media/Write/PublisherSession.h"
#include "MxBase/Media/Write/VideoEncoder.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

constexpr std::string_view kSource = "{source}";

Url Filled(Url url, std::string_view source) {
  for (size_t at = url.path.find(kSource); at != std::string::npos; at = url.path.find(kSource)) {
    url.path.replace(at, kSource.size(), PercentEncoded(source));
  }
  return url;
}

struct Broadcast {
  std::optional<VideoEncoder> encoder;
  std::unique_ptr<Publisher> publisher;
};

class PublishVideo final : public Stage {
 public:
  explicit PublishVideo(const StageSetup& setup)
      : url_(Url::Parse(Trim(setup.keys.Text("url")))),
        options_{.crf = setup.keys.Int("crf"), .preset = setup.keys.Text("preset"), .repeatHeaders = true} {
    if (setup.keys.Has("username")) url_.username = setup.keys.Text("username");
    if (setup.keys.Has("password")) url_.password = setup.keys.Text("password");
    if (setup.keys.Has("bitrate")) options_.kilobitsPerSecond = setup.keys.Int("bitrate");
    if (setup.keys.Has("bitrate") && setup.IsGiven("crf")) {
      setup.Refuse("crf", "give either 'bitrate' or 'crf'");
    }
    setup.Attempt(setup.keys.Has("ca_file") ? "ca_file" : "fingerprint",
                  [&] { trust_ = Trust::Read(setup.keys, setup.BaseFolderOf("ca_file")); });
    setup.Attempt("url", [&] {
      PublisherSession::CheckUrl(url_);
      if ((url_.host + Filled(url_, "").path).find_first_of("{}") != std::string::npos) {
        Fail(ErrorCode::InvalidArgument, "the only placeholder of 'url' is {{source}}, and it goes after the host");
      }
    });
  }

  std::vector<std::string> Describe(FrameShape&) const override { return {"publishes to " + Publisher::Shown(url_)}; }

  void Admit(const std::vector<const SourceSpec*>& sources) override {
    if (url_.path.find(kSource) != std::string::npos) return;
    const std::scoped_lock lock(mutex_);
    for (const SourceSpec* source : sources) {
      if (owner_.empty()) owner_ = source->name;
      if (owner_ == source->name) continue;
      Fail(ErrorCode::InvalidArgument, "both '{}' and '{}' would publish to {}; put {{source}} in the url", owner_,
           source->name, Publisher::Shown(url_));
    }
  }

  void Process(Frame& frame, StageContext& context) override {
    auto& [encoder, publisher] = context.SourceState<Broadcast>();
    if (!publisher) {
      EncoderOptions options = options_;
      options.frameInterval = frame.interval;
      encoder.emplace(frame.picture.Desc(), options);
      publisher = std::make_unique<Publisher>(frame.source, Filled(url_, frame.source), trust_, encoder->Parameters());
    }
    for (auto& packet : encoder->Encode(PictureOnHost(frame, context.GetStream()), frame.time))
      publisher->Send(std::move(packet));
  }

  // Only Finish waits for the last packets to leave, so that all sources wait at once, and none on a worker.
  void On(const Notice& notice, StageContext& context) override {
    std::unique_ptr<Publisher>& publisher = context.SourceState<Broadcast>().publisher;
    if (notice.kind != Notice::SourceEnd || !publisher) return;
    publisher->Close();
    const std::scoped_lock lock(mutex_);
    closing_.remove_if([this](const auto& earlier) {
      if (!earlier->IsClosed()) return false;
      NoteOutcome(*earlier);
      return true;
    });
    closing_.push_back(std::move(publisher));
  }

  void Finish() override {
    const std::scoped_lock lock(mutex_);
    for (const auto& publisher : closing_) {
      publisher->WaitUntilClosed();
      NoteOutcome(*publisher);
    }
    closing_.clear();
    if (!failure_.empty()) throw Error(ErrorCode::Io, failure_);
  }

 private:
  void NoteOutcome(const Publisher& publisher) {
    if (failure_.empty()) failure_ = publisher.Failure();
  }

  Url url_;
  Trust trust_;
  EncoderOptions options_;
  std::mutex mutex_;
  std::string owner_;  // Of a URL without {source}.
  std::list<std::unique_ptr<Publisher>> closing_;
  std::string failure_;
};

// Encoding is nearly all that publishing costs.
void EncodeToFile(ConfigNode& stage) {
  static const std::set<std::string> kept{"name", "input", "sources", "crf", "preset", "unredacted"};
  std::erase_if(stage.children, [](const ConfigNode& child) { return !kept.contains(child.key); });
  stage.Set("type", ConfigNode::Of("write_video", stage.where));
  stage.Set("path", ConfigNode::Of("published.mp4", stage.where));
}

}  // namespace

StageType PublishVideoStageType() {
  using enum Param::Type;
  return {
      .schema =
          {"publish_video",
           "Sends each source's pictures as H.264 to an RTSP or RTMP server, and reconnects whenever that goes away.",
           {Param("url", Text, "An rtsp, rtmp or rtmps URL. With several sources it must hold {source}.").Required(),
            Param("username", Text, "It overrules one in the URL itself."),
            Param("password", Text, "Any character will do, unescaped."), Trust::Declare().front(),
            Trust::Declare().back(), Param("bitrate", Int, "Kilobits a second, in place of `crf`.").Range(10, 500000),
            EncoderOptions::CrfParam(), EncoderOptions::PresetParam()}},
      .traits = {.order = Traits::Order::PerSource,
                 .needsPixels = true,
                 .showsPixels = true,
                 .writes = Traits::Writes::Server},
      .create = &Create<PublishVideo>,
      .rehearse = &EncodeToFile};
}

}  // namespace MxBase
