#include <atomic>
#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/Outputs/JsonlRepair.h"
#include "MxBase/Stages/Outputs/Retention.h"
#include "MxBase/Stages/Outputs/SegmentNames.h"

namespace MxBase {
namespace {

// The files of one source, or those that all share. Only offloaded work touches it.
struct Journal {
  SegmentNames names;
  std::optional<int64_t> period;
  std::filesystem::path path;
  std::optional<OutputFile> file;

  void Close() {
    std::optional<OutputFile> closing = std::move(file);
    file.reset();
    if (closing) closing->Close();
  }
};

class WriteJsonl final : public Stage {
 public:
  explicit WriteJsonl(const StageSetup& setup) : path_(setup.Output({"segment", "time"})), retention_(setup, path_) {
    if (!path_.Uses("source")) shared_ = std::make_shared<Journal>(Journal{{path_, ""}});
  }

  void Prepare(const RunSetup& setup) override {
    live_ = setup.live;
    resumesShared_ = setup.resumes && shared_;
  }

  void Admit(const std::vector<const SourceSpec*>& sources) override {
    retention_.Admit(sources);
    if (ToStandardOutput()) return;
    const bool severalFiles = path_.Uses("segment") || path_.Uses("time");
    if (shared_ && !live_ && severalFiles && (sources.size() > 1 || resumesShared_)) {
      Fail(ErrorCode::InvalidArgument, "files share no clock by which to divide '{}': put {{source}} in the path",
           path_.Typed());
    }
    for (const SourceSpec* source : sources) path_.ClaimFirst(*source, shared_ ? "" : source->name);
    if (admitted_.exchange(true) || !resumesShared_) return;
    for (const SourceSpec* source : sources) redone_.push_back(source->name);
  }

  void Process(Frame& frame, StageContext& context) override {
    retention_.Tend(context);
    if (frame.events.empty() && path_.IsPaused(DiskWatch::Room::Last)) return;
    std::optional<Timestamp> timestamp = frame.timestamp;
    double seconds = frame.time;
    // Each source has a `time` of its own, so only the wall clock can divide what they share.
    if (shared_ && live_) {
      if (!timestamp || !context.GetSource().live) timestamp = Timestamp::clock::now();
      seconds = std::chrono::duration<double>(timestamp->time_since_epoch()).count();
    }
    context.Offload([this, journal = JournalOf(context), period = path_.PeriodOf(seconds), timestamp,
                     line = ToJson(frame) + '\n'] { FileFor(*journal, period, timestamp).Write(line); });
  }

  void On(const Notice& notice, StageContext& context) override {
    if (notice.kind == Notice::Events) Process(context.GetFrame(), context);
    if (notice.kind == Notice::SourceEnd && !shared_)
      context.Offload([journal = JournalOf(context)] { journal->Close(); });
  }

  void Finish() override {
    if (shared_) shared_->Close();
    retention_.Sweep();
  }

 private:
  bool ToStandardOutput() const { return path_.Typed() == "-"; }

  std::shared_ptr<Journal> JournalOf(StageContext& context) const {
    if (shared_) return shared_;
    auto& own = context.SourceState<std::shared_ptr<Journal>>();
    if (!own) own = std::make_shared<Journal>(Journal{{path_, context.GetSource().name}});
    return own;
  }

  // A file is opened at its first line, so a run whose sources all fail leaves earlier results alone. After a failure
  // the next line tries again.
  OutputFile& FileFor(Journal& journal, int64_t period, std::optional<Timestamp> timestamp) const {
    if (period > journal.period) {
      journal.Close();
      if (!ToStandardOutput()) journal.path = journal.names.Next(timestamp);
      journal.period = period;
    }
    if (journal.file) journal.file->FollowPath(!live_);
    return journal.file ? *journal.file : journal.file.emplace(Open(journal.path));
  }

  OutputFile Open(const std::filesystem::path& path) const {
    if (ToStandardOutput()) return OutputFile::StandardOutput();
    path_.CheckOpening(path);
    if (!resumesShared_ && path_.Policy() != OutputPath::IfExists::Append) return {path, OutputFile::Mode::Replace};
    RepairLastLine(path);
    if (!redone_.empty()) DropLinesOf(redone_, path);
    return {path, OutputFile::Mode::Append};
  }

  OutputPath& path_;
  Retention retention_;
  std::shared_ptr<Journal> shared_;
  bool live_ = false;
  bool resumesShared_ = false;
  std::atomic<bool> admitted_ = false;
  // The sources that a resumed run starts again. It is complete before the first frame.
  std::vector<std::string> redone_;
};

}  // namespace

StageType WriteJsonlStageType() {
  return {{"write_jsonl",
           "Writes a line of JSON for each frame.",
           {OutputPath::PathParam("It may hold {source}, {segment} and {time}. `-` is standard output.")
                .Default("results.jsonl"),
            OutputPath::IfExistsParam("adds lines at the end"), OutputPath::SegmentParam(),
            RetentionLimits::KeepParam("segments"), RetentionLimits::SizeParam("segments")}},
          {.order = Traits::Order::PerSource,
           .readsAllObjects = true,
           .writes = Traits::Writes::SharedFile,
           .headerLines = 0},
          &Create<WriteJsonl>};
}

}  // namespace MxBase
