// Two parts: the first notes what is to be hidden, and the second hides it once it knows the next frames too.
#include <algorithm>

#include "MxBase/Analytics/Redaction.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/Pictures/Lookahead.h"

namespace MxBase {
namespace {

constexpr float kLastingScore = 0.25F;

Value::Texts ClassesOf(const StageSetup& setup) {
  return setup.keys.Has("classes") ? setup.keys.Texts("classes") : Value::Texts();
}

class Note final : public Stage {
 public:
  explicit Note(const StageSetup& setup) : classes_(ClassesOf(setup)) {}

  Order GetOrder() const override { return Order::PerSource; }

  std::vector<std::string> Describe(FrameShape& shape) override {
    CheckLabels(shape, classes_);
    return {};
  }

  void Process(Frame& frame, StageContext& context) override {
    auto& [lookahead, size] = context.SourceState<State>();
    // Pictures in a folder have nothing to do with each other, and an application may wait for each one's result.
    const SourceSpec::Kind kind = context.GetSource().kind;
    if (std::exchange(size, frame.size) != frame.size || frame.afterDiscontinuity || kind == SourceSpec::Kind::Images)
      lookahead->Cut();
    const bool waits = kind == SourceSpec::Kind::Video || kind == SourceSpec::Kind::Camera;
    Lookahead::Boxes boxes;
    Choose(frame.objects, boxes);
    Choose(frame.overruled, boxes);
    lookahead->Add(frame, std::move(boxes),
                   waits ? std::min(Lookahead::kMostFramesAhead, context.FramesThatMayFollow()) : 0);
    frame.lookahead = lookahead;
  }

  // Failed frames keep their credits, so good ones might never come.
  void OnFailedFrame(StageContext& context) override { context.SourceState<State>().lookahead->StopWaiting(); }
  void OnEvents(const Result&, StageContext& context) override { OnSourceEnd(context); }
  void OnSourceEnd(StageContext& context) override { context.SourceState<State>().lookahead->Cut(); }

 private:
  struct State {
    std::shared_ptr<Lookahead> lookahead = std::make_shared<Lookahead>();
    Size size;
  };

  bool Hides(const std::string& label) const { return classes_.empty() || std::ranges::count(classes_, label) > 0; }

  void Choose(const std::vector<Object>& objects, Lookahead::Boxes& boxes) const {
    for (const Object& object : objects) {
      Choose(object.objects, boxes);
      if (!Hides(object.label)) continue;
      boxes.all.push_back(object.box);
      if (object.track || object.score >= kLastingScore) boxes.lasting.push_back(object.box);
    }
  }

  Value::Texts classes_;
};

class Hide final : public Stage {
 public:
  explicit Hide(const StageSetup& setup)
      : classes_(ClassesOf(setup)),
        method_(setup.keys.Text("method") == "blur" ? Redaction::Blur : Redaction::Pixelate),
        margin_(static_cast<float>(setup.keys.Number("margin"))),
        cells_(setup.keys.Int("cells")) {}

  Order GetOrder() const override { return Order::PerSource; }
  bool HidesObjects() const override { return true; }
  std::vector<std::string> HiddenLabels() const override { return classes_; }
  int FramesAwaited() const override { return Lookahead::kMostFramesAhead; }

  void Process(Frame& frame, StageContext& context) override {
    const std::optional<std::vector<Box>> cover = frame.lookahead->CoverOf(frame, context);
    if (!cover) return;
    frame.redacted = true;
    if (cover->empty()) return;
    // The decoder may still predict from the frame's own pixels, and other branches may show them.
    Stream& stream = context.GetStream();
    const Image copy(frame.picture.Desc(), stream.GetDevice(), {.memory = HostReadableMemory(stream.GetDevice())});
    for (size_t i = 0; i < copy.Planes().size(); ++i) stream.Copy(frame.picture.Planes()[i], copy.Planes()[i]);
    stream.Synchronize();
    for (const Box& place : *cover) {
      const Box box = frame.toPicture(place);
      const float x = margin_ * box.Width();
      const float y = margin_ * box.Height();
      Redact(copy, {box.x0 - x, box.y0 - y, box.x1 + x, box.y1 + y}, method_, cells_);
    }
    frame.picture = copy;
  }

 private:
  Value::Texts classes_;
  Redaction method_;
  float margin_;
  int cells_;
};

std::vector<StagePart> Expand(const StageSetup& setup) {
  std::vector<StagePart> parts;
  parts.push_back({"note", std::make_unique<Note>(setup)});
  parts.push_back({"", std::make_unique<Hide>(setup)});
  return parts;
}

}  // namespace

StageType RedactStageType() {
  using enum Param::Type;
  return {
      .schema =
          {"redact",
           "Blurs or pixelates objects on a copy of the picture, from half a second before they are found until two "
           "seconds after.",
           {Param("classes", Texts, "The labels to hide, of nested objects too; by default all."),
            Param("method", Text, "Both hide as much.").OneOf({"blur", "pixelate"}).Default("blur"),
            Param("margin", Number, "Added on each side, as a fraction of the box.").Range(0, 2).Default(0.15),
            Param("cells", Int, "How many patches of color are left along a box's longer side.")
                .Range(1, 32)
                .Default(6)}},
      .expand = &Expand,
      .needsPixels = true};
}

}  // namespace MxBase
