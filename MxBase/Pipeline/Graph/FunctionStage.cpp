#include "MxBase/Pipeline/Graph/FunctionStage.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Pipeline/Graph/Graph.h"
#include "MxBase/Pipeline/PictureOps.h"

namespace MxBase {
namespace {

class Call final : public StageCall {
 public:
  Call(const Frame& frame, StageContext& context, PlanCache& plans) : frame_(frame), context_(context), plans_(plans) {}

  void Raise(const std::string& type, const Params& fields) override {
    if (type.empty()) Fail(ErrorCode::InvalidArgument, "an event needs a type");
    for (const char* own : {"id", "type", "source", "time", "timestamp"}) {
      if (fields.Has(own)) Fail(ErrorCode::InvalidArgument, "the event '{}' cannot set the field '{}'", type, own);
    }
    context_.Announce(type, fields);
  }

  Image CopyPicture() override {
    if (frame_.picture.Empty()) Fail(ErrorCode::Unsupported, "the source '{}' has no pictures", frame_.source);
    Stream& stream = GetStream();
    const Image bgr = ToBgr(frame_.picture, plans_, stream);
    const bool shared = frame_.picture.Desc().format == PixelFormat::Bgr;
    Image copy = shared ? PaintableCopy(bgr, plans_, stream) : OnHost(bgr, stream);
    stream.Synchronize();
    return copy;
  }

  Stream& GetStream() override { return context_.GetStream(); }

 private:
  const Frame& frame_;
  StageContext& context_;
  PlanCache& plans_;
};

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
    if (object.stage.empty()) object.stage = stage;
    if (object.stage == stage) object.number = added++;
    CheckMasks(object.attributes);
    Adopt(object.objects, stage);
  }
}

Params OwnKeys(const CustomStage& definition, const StageSetup& setup) {
  Params keys;
  for (const Param& param : definition.keys) {
    if (!setup.keys.Has(param.name)) continue;
    const Value& value = setup.keys.All().at(param.name);
    const std::filesystem::path base = setup.BaseFolderOf(param.name);
    keys.Set(param.name, param.isPath ? Value(ResolvePath(base, value.ToString()).string()) : value);
  }
  return keys;
}

class FunctionStage final : public Stage {
 public:
  FunctionStage(const CustomStage& definition, const StageSetup& setup)
      : definition_(definition), name_(setup.name), keys_(OwnKeys(definition, setup)) {}

  Order GetOrder() const override { return IsParallel() ? Order::Any : Order::PerSource; }
  bool FindsObjects() const override { return true; }
  bool Blocks() const override { return definition_.blocks; }

  std::vector<std::string> Describe(FrameShape& shape) override {
    AddMissing(definition_.labels, shape.customLabels);
    return {};
  }

  void Prepare(const RunSetup& /*setup*/) override {
    if (IsParallel()) shared_ = Make();
  }

  void Process(Frame& frame, StageContext& context) override {
    StageFunction& function = IsParallel() ? shared_ : context.SourceState<StageFunction>();
    if (!function) function = Make();
    const Size before = frame.picture.Desc().size;
    const KeptIdentity identity(frame);
    Call call(frame, context, plans_);
    function(frame, call);

    if (const Size after = frame.picture.Desc().size; after != before) {
      Fail(ErrorCode::InvalidArgument, "it replaced a picture of {}x{} by one of {}x{}; the size must stay",
           before.width, before.height, after.width, after.height);
    }
    if (std::ranges::count(frame.events, "", &ResultEvent::id) > 0)
      Fail(ErrorCode::InvalidArgument, "it added an event with no id; raise events through its StageCall");
    CheckMasks(frame.attributes);
    Adopt(frame.objects, name_);
  }

  // What the function holds may block as it goes, so it goes here and not under the scheduler's lock.
  void OnSourceEnd(StageContext& context) override { context.SourceState<StageFunction>() = nullptr; }
  void Finish() override { shared_ = nullptr; }

 private:
  bool IsParallel() const { return definition_.order == CustomStage::Order::Parallel; }

  StageFunction Make() const {
    StageFunction function = definition_.make(keys_);
    if (!function) Fail(ErrorCode::InvalidArgument, "the 'make' of '{}' gave no function", definition_.name);
    return function;
  }

  CustomStage definition_;
  std::string name_;
  Params keys_;
  StageFunction shared_;
  PlanCache plans_;
};

}  // namespace

std::unique_ptr<Stage> MakeFunctionStage(const CustomStage& definition, const StageSetup& setup) {
  return std::make_unique<FunctionStage>(definition, setup);
}

}  // namespace MxBase
