#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Media/Mp4Packager.h"
#include "MxBase/Media/VideoEncoder.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/OutputPath.h"

namespace MxBase {
namespace {

// Only offloaded work touches it.
struct VideoFile {
  std::filesystem::path path;
  std::optional<OutputFile> file;
  bool failed = false;
};

struct Recording {
  Recording(const Frame& first, const EncoderOptions& options)
      : encoder(first.picture.Desc(), options), packager(encoder.Parameters()), start(first.time) {}

  VideoEncoder encoder;
  Mp4Packager packager;
  double start;
  std::shared_ptr<VideoFile> file = std::make_shared<VideoFile>();
};

class WriteVideo final : public Stage {
 public:
  explicit WriteVideo(const StageSetup& setup)
      : path_(setup), options_{setup.keys.Int("crf"), setup.keys.Text("preset")} {
    const std::string ending = Lowercase(std::filesystem::path(path_.Typed()).extension().string());
    if (ending != ".mp4" && ending != ".m4v" && !path_.Typed().starts_with("/dev/")) {
      setup.diagnostics.Add(setup.node.Where("path"),
                            fmt::format("write_video writes MP4, so '{}' must end in .mp4", path_.Typed()));
    }
  }

  Order GetOrder() const override { return Order::PerSource; }
  bool IsOutput() const override { return true; }
  std::vector<std::string> Describe(FrameShape&) override { return {"writes " + path_.Typed()}; }

  void Prepare(const RunSetup& setup) override { path_.Prepare(setup); }

  void Admit(const std::vector<const SourceSpec*>& sources) override {
    for (const SourceSpec* source : sources) path_.Claim(path_.Resolve({source->name}), source->name);
  }

  void Process(Frame& frame, StageContext& context) override {
    auto& recording = context.SourceState<std::optional<Recording>>();
    if (!recording) {
      recording.emplace(frame, EncoderOptions{options_.crf, options_.preset, frame.interval});
      recording->file->path = path_.Resolve({frame.source});
    }
    for (const auto& packet : recording->encoder.Encode(frame.picture, frame.time - recording->start)) {
      Write(recording->file, recording->packager.Add(*packet), context);
    }
  }

  void OnSourceEnd(StageContext& context) override {
    auto& recording = context.SourceState<std::optional<Recording>>();
    if (!recording) return;
    Write(recording->file, recording->packager.Finish(), context);
    context.Offload([video = recording->file] {
      if (video->file) video->file->Close();
    });
    recording.reset();
  }

 private:
  // Bytes after a gap would not play, so the first failure ends the file.
  void Write(const std::shared_ptr<VideoFile>& video, std::string bytes, StageContext& context) const {
    if (bytes.empty()) return;
    context.Offload([this, video, bytes = std::move(bytes)] {
      if (std::exchange(video->failed, true)) return;
      if (!video->file) video->file.emplace(path_.FreshPath(video->path), OutputFile::Mode::Replace);
      video->file->Write(bytes);
      video->failed = false;
    });
  }

  OutputPath path_;
  EncoderOptions options_;
};

}  // namespace

StageType WriteVideoStageType() {
  using enum Param::Type;
  return {{"write_video",
           "Writes each source's pictures as H.264 in an MP4 file that browsers play.",
           {OutputPath::PathParam("With several sources it must hold {source}.").Default("{source}.mp4"),
            OutputPath::IfExistsParam("starts a new file, such as door.2.mp4"),
            Param("crf", Int, "Quality: lower is better and larger.").Range(1, 51).Default(23),
            Param("preset", Text, "Slower gives a smaller file.")
                .OneOf({"ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow"})
                .Default("veryfast")}},
          &Create<WriteVideo>};
}

}  // namespace MxBase
