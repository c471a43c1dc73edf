// Two parts: the first notes what is to be hidden, and the second hides it once it knows the next frames too.
#include <algorithm>

#include "MxBase/Analytics/Cover.h"
#include "MxBase/Analytics/Redaction.h"
#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/Pictures/Lookahead.h"

namespace MxBase {
namespace {

constexpr float kLastingScore = 0.25F;

// Why a stage that hides `classes` would miss some. Empty if it would not.
std::string GapIn(const Contents& contents, const Value::Texts& classes) {
  bool any = contents.otherObjects;
  for (const auto& [label, known] : contents.classes) {
    const bool named = std::ranges::count(classes, label) > 0;
    if (named && known.removed) return fmt::format("an earlier filter removes '{}'; put it after", label);
    if (!named && (!classes.empty() || known.removed)) continue;
    any = true;
    if (known.rests && !known.tracked)
      return fmt::format("the detector of '{}' rests, so it needs a 'track' stage for that class before 'redact'",
                         label);
    if (known.rests > kCoverSecondsAhead)
      return fmt::format("the detector of '{}' rests too long; its 'interval' must be a number of at most {}", label,
                         kCoverSecondsAhead);
  }
  return any ? "" : "nothing finds what it should hide; put a detector before 'redact'";
}

class Note final : public Stage {
 public:
  explicit Note(const StageSetup& setup) : classes_(setup.keys.TextsOrNone("classes")) {}

  void Process(Frame& frame, StageContext& context) override {
    auto& [lookahead, size] = context.SourceState<State>();
    // Pictures in a folder have nothing to do with each other, and an application may wait for each one's result.
    const SourceSpec::Kind kind = context.GetSource().kind;
    if (std::exchange(size, frame.size) != frame.size || frame.afterDiscontinuity || kind == SourceSpec::Kind::Images)
      lookahead->Cut();
    const bool waits =
        kind == SourceSpec::Kind::Video || kind == SourceSpec::Kind::Camera || kind == SourceSpec::Kind::Custom;
    Lookahead::Boxes boxes;
    Choose(frame.objects, boxes);
    Choose(frame.attachments.Get<Overruled>().objects, boxes);
    lookahead->Add(frame, std::move(boxes),
                   waits ? std::min(Lookahead::kMostFramesAhead, context.FramesThatMayFollow()) : 0);
    frame.attachments.Edit<std::shared_ptr<Lookahead>>() = lookahead;
  }

  void On(const Notice& notice, StageContext& context) override {
    Lookahead& lookahead = *context.SourceState<State>().lookahead;
    // Failed frames keep their credits, so good ones might never come.
    if (notice.kind == Notice::FailedFrame) lookahead.StopWaiting();
    if (notice.kind == Notice::Events || notice.kind == Notice::SourceEnd) lookahead.Cut();
  }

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
      : name_(setup.name),
        classes_(setup.keys.TextsOrNone("classes")),
        method_(setup.keys.Text("method") == "blur" ? Redaction::Blur : Redaction::Pixelate),
        margin_(static_cast<float>(setup.keys.Number("margin"))),
        cells_(setup.keys.Int("cells")) {}

  void Bind(const Contents& before, Contract& contract) override {
    before.CheckLabels(classes_);
    contract.framesAwaited = Lookahead::kMostFramesAhead;
    contract.check = [this](const Contents& contents) {
      if (const std::string gap = GapIn(contents, classes_); !gap.empty())
        Fail(ErrorCode::InvalidArgument, "'{}' would not hide all: {}", name_, gap);
    };
  }

  void Process(Frame& frame, StageContext& context) override {
    const std::optional<std::vector<Box>> cover =
        frame.attachments.Get<std::shared_ptr<Lookahead>>()->CoverOf(frame, context);
    if (!cover) return;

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
  std::string name_;
  Value::Texts classes_;
  Redaction method_;
  float margin_;
  int cells_;
};

std::vector<StagePart> Expand(const StageSetup& setup) {
  std::vector<StagePart> parts;
  parts.push_back({"note", {Traits::Order::PerSource}, std::make_unique<Note>(setup)});
  parts.push_back({"", {.order = Traits::Order::PerSource, .hidesPixels = true}, std::make_unique<Hide>(setup)});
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
      .traits = {.needsPixels = true},
      .expand = &Expand};
}

}  // namespace MxBase
