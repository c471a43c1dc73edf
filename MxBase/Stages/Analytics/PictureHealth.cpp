#include "MxBase/Analytics/PictureHealth.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

// An encoder may round each keyframe of a frozen picture anew, so they alone need not repeat.
constexpr double kLongestSleep = 60;

struct Sleep {
  double since = 0;
  /// In a row. One alone is a keyframe.
  int64_t framesAwake = 0;
};

class HealthStage final : public Stage {
 public:
  explicit HealthStage(const StageSetup& setup) : name_(setup.name) {
    const Params& keys = setup.keys;
    const auto checks = [&](const char* name) { return std::ranges::count(keys.Texts("checks"), name) > 0; };
    options_ = {keys.Number("min_duration"),
                keys.Number("min_contrast"),
                keys.Number("min_sharpness"),
                checks("frozen"),
                checks("covered"),
                checks("blurred")};
  }

  void On(const Notice& notice, StageContext& context) override {
    if (notice.kind == Notice::Gap) context.SourceState<PictureHealth>().Interrupt();
  }

  void Process(Frame& frame, StageContext& context) override {
    auto& health = context.SourceState<PictureHealth>();
    if (!frame.asleep && health.WantsPicture(frame.time)) Look(health, frame, context);
    auto& [since, framesAwake] = context.SourceState<Sleep>();
    framesAwake = frame.asleep ? 0 : framesAwake + 1;
    if (framesAwake > 1) since = frame.time;
    if (health.InDoubt() || (options_.frozen && frame.time - since > kLongestSleep))
      frame.attachments.Edit<KeepAwake>().places.push_back(BoxAround(frame.size));
  }

 private:
  void Look(PictureHealth& health, Frame& frame, StageContext& context) const {
    const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
    for (const auto& change : health.Look(PictureOnHost(frame, context.GetStream()), frame.time, options_)) {
      context.Raise("picture_" + std::string(change.recovered ? "recovered" : change.problem),
                    {{"name", name_},
                     {"problem", change.problem},
                     {"duration", rounded(change.duration)},
                     {"contrast", rounded(change.contrast)},
                     {"sharpness", rounded(change.sharpness)}});
    }
  }

  std::string name_;
  PictureHealth::Options options_;
};

}  // namespace

StageType PictureHealthStageType() {
  using enum Param::Type;
  const Value::Texts checks{"frozen", "covered", "blurred"};
  return {
      .schema = {"picture_health",
                 "Announces `picture_frozen`, `picture_black`, `picture_covered` and `picture_blurred`, and "
                 "`picture_recovered` when one is over.",
                 {Param("checks", Texts, "What to look for. `covered` includes black.").OneOf(checks).Default(checks),
                  Param("min_duration", Number, "Seconds that a problem must last.").Range(0.5, 86400).Default(10),
                  Param("min_contrast", Number, "A picture whose brightness spans less of the range is covered.")
                      .Range(0, 1)
                      .Default(0.06),
                  Param("min_sharpness", Number, "A picture with less fine detail for its coarse detail is blurred.")
                      .Range(0, 1)
                      .Default(0.13)}},
      .traits = {.order = Traits::Order::PerSource, .needsPixels = true, .takesRepeats = true},
      .create = &Create<HealthStage>,
      .events = {"picture_frozen", "picture_black", "picture_covered", "picture_blurred", "picture_recovered"}};
}

}  // namespace MxBase
