#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "MxBase/Core/Config.h"
#include "MxBase/Pipeline/Sources/Source.h"
#include "MxBase/Runtime/Stream.h"

namespace MxBase {

class EarlierTotals;
class DiskWatch;
class ModelLibrary;
class OutputClaims;

/// What the scheduler offers a stage during one call.
class StageContext {
 public:
  virtual ~StageContext() = default;

  virtual const SourceSpec& GetSource() const = 0;

  /// One of the device's shared streams, leased until the call returns. The scheduler then waits for its work.
  virtual Stream& GetStream() = 0;

  /// Runs work that blocks, such as a write, outside the worker pool, in the order in which this stage asked for it.
  /// The frame keeps its credit until then, which bounds the queue. What it throws counts as a failed output.
  virtual void Offload(std::function<void()> work) = 0;

  /// For a stage that lacks a resource: returns a function to call, once, when the same frames should come again.
  virtual std::function<void()> Postpone() = 0;

  /// For the first part of a shorthand: the frame goes past the next `count` untouched.
  virtual void SkipStages(size_t count) = 0;

  /// Calls `call` on a worker once the frame has been through every stage, even if one of them fails it. The stage lets
  /// only `followers` further frames by until then.
  virtual void WhenThrough(int followers, std::function<void()> call) = 0;

  /// How many further frames of the source can get this far while this one is postponed.
  virtual int FramesThatMayFollow() const = 0;

  /// Adds an event, with an id, to the frame. Outside Process it belongs to no frame, and later stages get it in
  /// OnEvents. `time` is when it happened, if that was earlier.
  virtual void Announce(std::string type, Params fields, std::optional<double> time = {}) = 0;

  /// The frame that Process was given. Outside Process: the one that carries the events, and has no picture.
  virtual Frame& GetFrame() = 0;

  /// For a stage that takes batches: the frame that Process was given, and the others that it must process with it.
  virtual std::vector<Frame*> Batch() = 0;

  /// For a stage that makes a source: sends that source's next frame. The present call keeps its credit until that
  /// frame is through.
  virtual void Emit(Frame frame) = 0;

  /// For an ordered stage: its own state for this source, which is made on first use and goes with the source.
  template <typename State>
  State& SourceState() {
    std::shared_ptr<void>& state = StateSlot();
    if (!state) state = std::make_shared<State>();
    return *static_cast<State*>(state.get());
  }

 protected:
  virtual std::shared_ptr<void>& StateSlot() = 0;
};

/// What a stage learns just before a run.
struct RunSetup {
  OutputClaims& outputs;
  EarlierTotals& earlier;
  std::stop_token stop;
  /// Whether the stage acts on a live source, or may come to.
  bool live = false;
  /// Whether the run goes on from an earlier one. Sources that had finished then are left out.
  bool resumes = false;
  /// Set for a live run.
  DiskWatch* disks = nullptr;
};

/// One step of a pipeline. The calls come in this order: the constructor, Describe, Prepare, Admit, the calls for each
/// source, and Finish. Those for sources run on workers and must not block; what they throw fails that frame only.
class Stage {
 public:
  enum class Order {
    Any,            ///< Many frames at once.
    PerSource,      ///< One frame at a time for each source, in order.
    AcrossSources,  ///< One frame at a time in all. Those of files come by rising time.
  };

  struct Batching {
    int size = 1;
    /// How long a live frame waits for others.
    double seconds = 0;
  };

  virtual ~Stage() = default;

  virtual Order GetOrder() const { return Order::Any; }
  /// Whether its calls for sources may block. They then run one at a time, on a thread of its own.
  virtual bool Blocks() const { return false; }
  /// An output's failure leaves the frame good for the stages after it.
  virtual bool IsOutput() const { return false; }
  /// Whether the stages after it get a new source, named after it, in place of those that it acts on.
  virtual bool MakesSource() const { return false; }
  /// Whether it leaves gaps that a later `track` stage must fill.
  virtual bool NeedsTracker() const { return false; }
  /// Whether it may give a frame objects, and whether it hides them in the picture.
  virtual bool FindsObjects() const { return false; }
  virtual bool HidesObjects() const { return false; }
  /// Of a stage that hides: all, if it is empty.
  virtual std::vector<std::string> HiddenLabels() const { return {}; }
  /// For how many of a source's further frames it may postpone one.
  virtual int FramesAwaited() const { return 0; }
  /// A file that holds what an earlier run gave for a source, if it always writes one. A resumed run looks for it.
  virtual std::filesystem::path FileOf(const SourceSpec& /*source*/) const { return {}; }
  /// These two are asked after Prepare. Only an unordered stage takes batches. Only a live run may have a timer, since
  /// results from files must not depend on timing.
  virtual Batching GetBatching() const { return {}; }
  virtual double TimerSeconds() const { return 0; }

  /// Changes `shape` as Process would change a frame, and returns lines for `explain`. Throws if it cannot take it.
  virtual std::vector<std::string> Describe(FrameShape& /*shape*/) { return {}; }
  /// Takes over the work of the stage that alone follows it, if it can do both better. It comes after a first Describe.
  virtual bool Absorb(const Stage& /*next*/) { return false; }
  /// Otherwise it hears that it feeds that stage and no other. Later pairs of stages hear of it first.
  virtual void Precede(Stage& /*next*/) {}

  /// Loads models, but touches no output.
  virtual void Prepare(const RunSetup& /*setup*/) {}
  /// Hears of the sources that it will act on, and claims their output paths. For a source that is added during the run
  /// it comes again, outside the pool and beside the calls for other sources. What it throws refuses them.
  virtual void Admit(const std::vector<const SourceSpec*>& /*sources*/) {}

  virtual void Process(Frame& frame, StageContext& context) = 0;

  /// Only ordered stages get these, each in its place among the source's frames.
  virtual void OnSourceStart(StageContext& /*context*/) {}
  virtual void OnDiscontinuity(StageContext& /*context*/) {}
  virtual void OnFailedFrame(StageContext& /*context*/) {}
  virtual void OnEvents(const Result& /*events*/, StageContext& /*context*/) {}
  virtual void OnSourceEnd(StageContext& /*context*/) {}

  /// Runs beside the calls for sources. A tick is left out while the last one's work is still under way.
  virtual void OnTimer(StageContext& /*context*/) {}

  /// Runs outside the pool, after everything else.
  virtual void Finish() {}
};

/// What a stage is built from. Its keys have been checked against its schema.
struct StageSetup {
  std::string name;
  Params keys;
  /// As written, for the places of mistakes.
  const ConfigNode& node;
  Diagnostics& diagnostics;
  Device device;
  ModelLibrary& models;
  std::filesystem::path fileFolder;
  std::filesystem::path outputFolder;

  /// Runs `step`, and reports what it throws at the place of `key`. Returns whether it went well.
  bool Attempt(std::string_view key, const std::function<void()>& step) const;
  /// Where a relative input path under `key` starts: at the pipeline file, or in the working folder if --set gave it.
  std::filesystem::path BaseFolderOf(std::string_view key) const { return node.Where(key).line == 0 ? "" : fileFolder; }
};

struct StagePart {
  std::string name;
  std::unique_ptr<Stage> stage;
};

struct StageType {
  Schema schema;
  /// Unset for shorthand.
  std::function<std::unique_ptr<Stage>(const StageSetup&)> create;
  /// For shorthand: the stages that it stands for, each of which feeds the next.
  std::function<std::vector<StagePart>(const StageSetup&)> expand{};
  /// For a stage whose further keys depend on one of its own.
  std::function<std::vector<Param>(const ConfigNode&)> furtherKeys{};
  /// It cannot act on replayed detections.
  bool needsPixels = false;
  /// Each source that has packets keeps them for it, in SourceSpec::tapes.
  bool needsPackets = false;
};

/// The built-in types. Stages/ defines it.
const std::vector<StageType>& StageTypes();
/// Throws, with the nearest name, if there is no such type.
const StageType& FindStageType(std::string_view name, const std::vector<StageType>& types = StageTypes());

}  // namespace MxBase
