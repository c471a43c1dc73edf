#include <algorithm>
#include <atomic>
#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Media/Write/Mp4Packager.h"
#include "MxBase/Media/Write/VideoEncoder.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/Results/OutputPath.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/Outputs/Retention.h"
#include "MxBase/Stages/Outputs/SegmentNames.h"

namespace MxBase {
namespace {

// Only offloaded work touches it.
struct VideoFile {
  std::shared_ptr<SegmentNames> names;
  std::optional<Timestamp> start;
  std::optional<OutputFile> file;
  bool failed = false;
  /// The one thing that workers read: what follows needs a new file.
  std::atomic<bool> lost = false;
};

// Each has an encoder of its own, so it opens with a keyframe and has the size of its first picture.
struct Segment {
  Segment(const Frame& first, const EncoderOptions& options, std::shared_ptr<SegmentNames> names)
      : encoder(first.picture.Desc(), options),
        packager(encoder.Parameters()),
        firstTime(first.time),
        lastTime(first.time),
        file(std::make_shared<VideoFile>(std::move(names), first.timestamp)) {}

  VideoEncoder encoder;
  Mp4Packager packager;
  double firstTime;
  double lastTime;
  std::shared_ptr<VideoFile> file;
};

struct Recording {
  std::shared_ptr<SegmentNames> names;
  std::unique_ptr<Segment> segment;
};

class WriteVideo final : public Stage {
 public:
  explicit WriteVideo(const StageSetup& setup)
      : path_(setup.Output({"segment", "time"}).OneForEachSource()),
        options_{setup.keys.Int("crf"), setup.keys.Text("preset")},
        retention_(setup, path_) {
    const std::string ending = Lowercase(std::filesystem::path(path_.Typed()).extension().string());
    if (ending != ".mp4" && ending != ".m4v" && !path_.Typed().starts_with("/dev/")) {
      setup.Refuse("path", fmt::format("write_video writes MP4, so '{}' must end in .mp4", path_.Typed()));
    }
  }

  void Admit(const std::vector<const SourceSpec*>& sources) override { retention_.Admit(sources); }

  void Process(Frame& frame, StageContext& context) override {
    retention_.Tend(context);
    if (path_.IsPaused()) return EndSegment(context);
    auto& [names, segment] = context.SourceState<Recording>();
    if (!names) names = std::make_shared<SegmentNames>(path_, frame.source);
    if (segment && !BelongsIn(*segment, frame)) EndSegment(context);
    if (!segment) {
      segment = std::make_unique<Segment>(frame, EncoderOptions{options_.crf, options_.preset, frame.interval}, names);
    }
    segment->lastTime = frame.time;
    for (const auto& packet :
         segment->encoder.Encode(PictureOnHost(frame, context.GetStream()), frame.time - segment->firstTime)) {
      Write(segment->file, segment->packager.Add(*packet), context);
    }
  }

  void On(const Notice& notice, StageContext& context) override {
    if (notice.kind == Notice::SourceEnd) EndSegment(context);
    // The last second before a camera died is the one that people look for.
    const auto& segment = context.SourceState<Recording>().segment;
    if (notice.kind == Notice::Events && segment &&
        std::ranges::count(context.GetFrame().events, "source_down", &ResultEvent::type) > 0)
      Write(segment->file, segment->packager.Flush(), context);
  }

  void Finish() override { retention_.Sweep(); }

 private:
  bool BelongsIn(const Segment& segment, const Frame& frame) const {
    return !segment.file->lost && path_.PeriodOf(frame.time) == path_.PeriodOf(segment.firstTime) &&
           frame.time - segment.lastTime <= Mp4Packager::kLongestPauseSeconds;
  }

  void EndSegment(StageContext& context) const {
    const std::unique_ptr<Segment> segment = std::move(context.SourceState<Recording>().segment);
    if (!segment) return;
    Write(segment->file, segment->packager.Finish(), context);
    context.Offload([video = segment->file] {
      if (video->file) video->file->Close();
    });
  }

  // Bytes after a gap would not play, so the first failure ends the file. The next segment tries again.
  void Write(const std::shared_ptr<VideoFile>& video, std::string bytes, StageContext& context) const {
    if (bytes.empty()) return;
    context.Offload([this, video, live = FollowsWallClock(context.GetSource()), bytes = std::move(bytes)] {
      if (std::exchange(video->failed, true)) return;
      if (!video->file) {
        video->file.emplace(path_.FreshPath(video->names->Next(video->start)), OutputFile::Mode::Replace);
      }
      // One that was only moved goes on where it is.
      if (video->file->IsDeleted()) live ? void(video->lost = true) : video->file->FollowPath(true);
      video->file->Write(bytes);
      video->failed = false;
    });
  }

  OutputPath& path_;
  EncoderOptions options_;
  Retention retention_;
};

}  // namespace

StageType WriteVideoStageType() {
  return {{"write_video",
           "Writes each source's pictures as H.264 in an MP4 file that browsers play.",
           {OutputPath::PathParam("With several sources it must hold {source}. It may hold {segment} and {time}.")
                .Default("{source}.mp4"),
            OutputPath::IfExistsParam("starts a new file, such as door.2.mp4"), OutputPath::SegmentParam(),
            EncoderOptions::CrfParam(), EncoderOptions::PresetParam(), RetentionLimits::KeepParam("segments"),
            RetentionLimits::SizeParam("segments")}},
          {.order = Traits::Order::PerSource,
           .needsPixels = true,
           .showsPixels = true,
           .writes = Traits::Writes::FilePerSource},
          &Create<WriteVideo>};
}

}  // namespace MxBase
