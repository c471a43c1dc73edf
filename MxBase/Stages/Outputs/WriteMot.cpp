#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Pipeline/Placing.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/Outputs/SourceWriter.h"

namespace MxBase {
namespace {

class WriteMot final : public SourceWriter {
 public:
  explicit WriteMot(const StageSetup& setup) : SourceWriter(setup) {}

  std::vector<std::string> Describe(FrameShape& shape) override {
    NeedTracks(shape, "write_mot");
    return SourceWriter::Describe(shape);
  }

  void Process(Frame& frame, StageContext& context) override {
    if (path_.IsPaused(DiskWatch::Room::Last)) return;
    std::string rows;
    for (const Object& object : frame.objects) {
      if (!object.track) continue;
      const Box& box = object.box;
      rows += fmt::format("{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.4f},-1,-1,-1\n", frame.frame.value_or(0) + 1,
                          *object.track, box.x0, box.y0, box.x1 - box.x0, box.y1 - box.y0, object.score);
    }
    // Even with no rows, since scorers expect a file for each sequence.
    context.Offload([this, file = OpenFileOf(context), source = frame.source, live = context.GetSource().live,
                     rows = std::move(rows)] {
      if (!*file) file->emplace(Open(source));
      (*file)->FollowPath(!live);
      (*file)->Write(rows);
    });
  }

  void OnSourceEnd(StageContext& context) override {
    context.Offload([file = OpenFileOf(context)] {
      if (*file) (*file)->Close();
    });
  }

 private:
  using File = std::shared_ptr<std::optional<OutputFile>>;

  static File OpenFileOf(StageContext& context) {
    auto& file = context.SourceState<File>();
    if (!file) file = std::make_shared<File::element_type>();
    return file;
  }

  OutputFile Open(const std::string& source) const {
    if (path_.Typed() == "-") return OutputFile::StandardOutput();
    return {path_.FreshPath(path_.Resolve({source})), OutputFile::Mode::Replace};
  }
};

}  // namespace

StageType WriteMotStageType() {
  return {{"write_mot",
           "Writes each source's confirmed tracks as MOTChallenge text, with frames counted from 1.",
           {OutputPath::PathParam("With several sources it must hold {source}. `-` is standard output.")
                .Default("{source}.txt"),
            OutputPath::IfExistsParam("starts a new file, since frame numbers start again")}},
          &Create<WriteMot>};
}

}  // namespace MxBase
