// The part of `detect` that lets frames go by undetected.
#include <cmath>
#include <deque>
#include <mutex>
#include <numeric>

#include "MxBase/Analytics/Pacer.h"
#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Stages/Models/ModelStages.h"

namespace MxBase {
namespace {

constexpr Size kSamples{320, 192};
constexpr int kCellSide = 8;
constexpr Size kCells{kSamples.width / kCellSide, kSamples.height / kCellSide};
// A cell has moved if this many of its samples have. One or two may be noise.
constexpr int kFewestSamples = 3;
// A fixed delay keeps the results independent of timing.
constexpr size_t kFeedbackFrames = 4;

Plan PlanComparison(const Device& device, int threshold) {
  const TensorDesc samples{{kSamples.height, kSamples.width, 1}};
  return {device,
          ResolveChain({samples, samples},
                       {OperatorDesc("absdiff"),
                        OperatorDesc("threshold", {{"value", std::vector<double>{static_cast<double>(threshold)}},
                                                   {"max_value", 1}})})};
}

// `changed` holds 0 or 1 for each sample.
std::vector<Box> MovedCells(const Tensor& changed, const Mapping& cellsToSource) {
  std::vector<Box> moved;
  for (int row = 0; row < kCells.height; ++row) {
    std::array<uint8_t, kSamples.width> columns{};
    for (int y = row * kCellSide; y < (row + 1) * kCellSide; ++y) {
      const uint8_t* samples = changed.Data<uint8_t>() + ptrdiff_t{y} * kSamples.width;
      for (size_t x = 0; x < columns.size(); ++x) columns[x] += samples[x];
    }
    for (int column = 0; column < kCells.width; ++column) {
      const auto* first = columns.begin() + ptrdiff_t{column} * kCellSide;
      if (std::accumulate(first, first + kCellSide, 0) < kFewestSamples) continue;
      const auto x = static_cast<float>(column);
      const auto y = static_cast<float>(row);
      moved.push_back(cellsToSource({x, y, x + 1, y + 1}));
    }
  }
  return moved;
}

// The outlooks of the latest frames, each of which is final once its frame is through the pipeline.
class Feedback {
 public:
  /// Null if the frame has been postponed.
  std::shared_ptr<const TrackerOutlook> Exchange(const std::string& detector, Frame& frame, StageContext& context) {
    std::shared_ptr<const TrackerOutlook> oldest = std::make_shared<TrackerOutlook>();
    if (entries_.size() == kFeedbackFrames) {
      Entry& entry = *entries_.front();
      if (const std::scoped_lock lock(entry.mutex); !entry.through) {
        entry.wake = context.Postpone();
        return nullptr;
      }
      oldest = {entries_.front(), &entry.outlook};
      entries_.pop_front();
    }
    const std::shared_ptr<Entry>& entry = entries_.emplace_back(std::make_shared<Entry>());
    frame.attachments.Edit<Resting>().outlooks[detector] = {entry, &entry->outlook};
    context.WhenThrough(kFeedbackFrames - 1, [entry] {
      std::unique_lock lock(entry->mutex);
      entry->through = true;
      const std::function<void()> wake = std::exchange(entry->wake, nullptr);
      lock.unlock();
      if (wake) wake();
    });
    return oldest;
  }

 private:
  struct Entry {
    TrackerOutlook outlook;
    std::mutex mutex;
    bool through = false;
    std::function<void()> wake;
  };

  std::deque<std::shared_ptr<Entry>> entries_;
};

class Pace final : public Stage {
 public:
  Pace(const StageSetup& setup, size_t parts) : name_(setup.name), parts_(parts) {
    const std::string typed = setup.keys.Has("interval") ? Lowercase(Trim(setup.keys.Text("interval"))) : "0";
    interval_ = ParseNumber(typed);
    if (typed != "auto" && !(interval_ >= 0 && interval_ <= 3600)) {
      setup.Refuse("interval", fmt::format("'interval' must be 'auto' or seconds from 0 to 3600, not '{}'", typed));
    }
    onGpu_ = setup.device.State().Backend().CudaOrdinal().has_value();
    if (!interval_ || setup.keys.Flag("motion_gate")) threshold_ = setup.keys.Int("motion_threshold");
    if (threshold_) comparison_ = PlanComparison(setup.device, *threshold_);
  }

  void Bind(const Contents& /*before*/, Contract& contract) override {
    contract.motionThreshold = threshold_;
    contract.traits.takesRepeats = threshold_.has_value();
    contract.withoutLaterTracker =
        "'interval' and 'motion_gate' need a later 'track' stage, to fill the frames between";
  }

  std::vector<std::string> Describe(FrameShape& /*shape*/) const override {
    std::vector<std::string> lines{interval_ ? fmt::format("detects every {} s", *interval_)
                                             : "detects as often as the tracker and new motion ask for"};
    if (comparison_) lines.push_back(fmt::format("while nothing moves, every {} s at most", Pacer::kLongestRest));
    if (comparison_ && onGpu_) lines.emplace_back("on the GPU, from which only a grid of changes is downloaded");
    return lines;
  }

  void Process(Frame& frame, StageContext& context) override {
    auto& state = context.SourceState<std::optional<State>>();
    if (!state) state.emplace(State{Pacer(interval_)});
    const auto outlook =
        interval_ ? std::make_shared<TrackerOutlook>() : state->feedback.Exchange(name_, frame, context);
    if (!outlook) return;
    // Sleep ends only after a keyframe in which nothing has moved.
    const bool wasAsleep = std::exchange(state->asleep, frame.asleep);
    if (frame.asleep || (wasAsleep && !state->pacer.IsDueInSleep(frame.time, frame.interval)))
      return LetBy(frame, Rest::Still, context);
    // Pictures in a folder have nothing to do with each other.
    if (std::exchange(state->size, frame.size) != frame.size || frame.afterDiscontinuity ||
        context.GetSource().kind == SourceSpec::Kind::Images) {
      state->pacer.Restart();
    }

    // Once it has moved, only the time is left to tell.
    if (state->hasMoved && !state->pacer.MayLook(frame.time, frame.interval))
      return LetBy(frame, Rest::Moving, context);

    Tensor samples;
    std::optional<std::vector<Box>> moved;
    if (comparison_) {
      Stream& stream = context.GetStream();
      samples = Sample(frame.picture, stream);
      const Size size = frame.picture.Desc().size;
      const Mapping toPicture = Mapping::Between({0, 0, kCells.width, kCells.height}, {0, 0, size.width, size.height});
      moved = MovedCells(OnHost(comparison_->Launch(stream, {samples, state->seen.value_or(samples)}), stream)[0],
                         toPicture.Then(frame.toPicture.Inverse()));
    }
    if (state->pacer.Looks(frame.time, frame.interval, moved, *outlook)) {
      if (comparison_) state->seen = samples;
      state->hasMoved = false;
    } else {
      state->hasMoved = !moved || !moved->empty();
      LetBy(frame, state->hasMoved ? Rest::Moving : Rest::Still, context);
    }
  }

 private:
  struct State {
    Pacer pacer;
    Feedback feedback;
    Size size;
    /// The luma of the last frame that was detected. Against that, even slow motion adds up.
    std::optional<Tensor> seen;
    bool hasMoved = false;
    bool asleep = false;
  };

  void LetBy(Frame& frame, Rest rest, StageContext& context) const {
    frame.attachments.Edit<Resting>().detectors[name_] = rest;
    context.SkipStages(parts_);
  }

  Tensor Sample(const Image& picture, Stream& stream) {
    const auto operators = [&] {
      return std::vector{ConvertColorDesc(picture.Desc(), PixelFormat::Gray),
                         OperatorDesc("resize", {{"width", kSamples.width}, {"height", kSamples.height}})};
    };
    return samplers_.For(stream.GetDevice(), picture.Desc(), operators)->Launch(stream, picture.Planes())[0];
  }

  std::string name_;
  size_t parts_;
  std::optional<double> interval_;
  bool onGpu_ = false;
  std::optional<int> threshold_;
  std::optional<Plan> comparison_;
  PlanCache samplers_;
};

}  // namespace

std::unique_ptr<Stage> CreatePace(const StageSetup& setup, size_t parts) {
  return std::make_unique<Pace>(setup, parts);
}

std::optional<double> RestOf(const Params& keys) {
  if (keys.Has("interval")) return ParseNumber(Trim(keys.Text("interval"))).value_or(INFINITY);
  return keys.Has("motion_gate") && keys.Flag("motion_gate") ? std::optional(0.0) : std::nullopt;
}

std::vector<Param> PaceParams() {
  using enum Param::Type;
  return {Param("interval", Text,
                "Seconds between detections, or `auto`, which follows the tracker and includes `motion_gate`. A later "
                "`track` stage fills the frames between."),
          Param("motion_gate", Flag, "Detects only every 2 s while nothing moves. It needs a later `track` stage too.")
              .Default(false),
          Param("motion_threshold", Int, "The change in brightness, of 255, that counts as motion.")
              .Range(1, 254)
              .Default(16)};
}

}  // namespace MxBase
