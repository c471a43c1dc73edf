#include "MxBase/Pipeline/Graph/FunctionStage.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

// Puts back what later stages rely on, even if the function throws.
class KeptIdentity {
 public:
  explicit KeptIdentity(Result& frame) : frame_(frame), kept_{frame.source, frame.frame, frame.time, {}, frame.size} {}
  KeptIdentity(const KeptIdentity&) = delete;
  KeptIdentity& operator=(const KeptIdentity&) = delete;
  ~KeptIdentity() {
    frame_.source = std::move(kept_.source);
    frame_.frame = kept_.frame;
    frame_.time = kept_.time;
    frame_.size = kept_.size;
  }

 private:
  Result& frame_;
  Result kept_;
};

void CheckMasks(const Attributes& attributes) {
  for (const auto& [name, mask] : attributes.masks) {
    const auto [width, height] = mask.size;
    if (width >= 0 && height >= 0 && std::ssize(mask.cells) == int64_t{width} * height) continue;
    Fail(ErrorCode::InvalidArgument, "the mask '{}' is {}x{}, but has {} cells", name, width, height,
         mask.cells.size());
  }
}

// Where branches join, an object is known by its stage and its number.
void Adopt(std::vector<Object>& objects, const std::string& stage) {
  int added = 0;
  for (Object& object : objects) {
    const Box& box = object.box;
    if (!std::isfinite(box.x0 + box.y0 + box.x1 + box.y1 + object.score))
      Fail(ErrorCode::InvalidArgument, "the box or the score of a '{}' is not finite", object.label);
    const auto isFinite = [](Point corner) { return std::isfinite(corner.x + corner.y); };
    if (object.corners && !std::ranges::all_of(*object.corners, isFinite))
      Fail(ErrorCode::InvalidArgument, "a corner of a '{}' is not finite", object.label);
    if (object.stage.empty()) object.stage = stage;
    if (object.stage == stage) object.number = added++;
    CheckMasks(object.attributes);
    Adopt(object.objects, stage);
  }
}

class FunctionStage final : public Stage {
 public:
  FunctionStage(CustomStage definition, const StageSetup& setup) : definition_(std::move(definition)) {
    for (const auto& [key, value] : setup.keys.All()) {
      if (std::ranges::count(definition_.keys, key, &Param::name) > 0) keys_.Set(key, value);
    }
  }

  void Bind(const Contents& /*before*/, Contract& contract) override {
    contract.gives = {.otherObjects = true, .otherLabels = {definition_.labels.begin(), definition_.labels.end()}};
  }

  void Prepare(const RunSetup& /*setup*/) override {
    if (IsParallel()) shared_ = Make();
  }

  void Process(Frame& frame, StageContext& context) override {
    StageFunction& function = IsParallel() ? shared_ : context.SourceState<StageFunction>();
    if (!function) function = Make();
    function(frame, context);
  }

  // What the function holds may block as it goes, so it goes here and not under the scheduler's lock.
  void On(const Notice& notice, StageContext& context) override {
    if (notice.kind == Notice::SourceEnd) context.SourceState<StageFunction>() = nullptr;
  }

  void Finish() override { shared_ = nullptr; }

 private:
  bool IsParallel() const { return definition_.order == CustomStage::Order::Parallel; }

  StageFunction Make() const {
    StageFunction function = definition_.make(keys_);
    if (!function) Fail(ErrorCode::InvalidArgument, "the 'make' of '{}' gave no function", definition_.name);
    return function;
  }

  CustomStage definition_;

  Params keys_;
  StageFunction shared_;
};

}  // namespace

StageType TypeOf(const CustomStage& stage) {
  if (!stage.make) Fail(ErrorCode::InvalidArgument, "the stage '{}' needs a 'make'", stage.name);
  const bool parallel = stage.order == CustomStage::Order::Parallel;
  return {{stage.name, stage.summary, stage.keys},
          {.order = parallel ? Traits::Order::Any : Traits::Order::PerSource, .blocks = stage.blocks},
          [stage](const StageSetup& setup) { return std::make_unique<FunctionStage>(stage, setup); },
          stage.events};
}

void CallChecked(const std::string& stage, Frame& frame, const std::function<void()>& call) {
  const Size before = frame.picture.Desc().size;
  const Mapping toPicture = frame.toPicture;
  const KeptIdentity identity(frame);
  call();
  if (const Size after = frame.picture.Desc().size; after != before && frame.toPicture == toPicture) {
    Fail(ErrorCode::InvalidArgument, "it replaced a picture of {}x{} by one of {}x{}; the size must stay", before.width,
         before.height, after.width, after.height);
  }
  if (std::ranges::count(frame.events, "", &ResultEvent::id) > 0)
    Fail(ErrorCode::InvalidArgument, "it added an event with no id; raise events through its StageCall");
  CheckMasks(frame.attributes);
  Adopt(frame.objects, stage);
}

}  // namespace MxBase
