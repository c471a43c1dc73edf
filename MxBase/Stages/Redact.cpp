#include <algorithm>

#include "MxBase/Analytics/Redaction.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

class RedactStage final : public Stage {
 public:
  explicit RedactStage(const StageSetup& setup)
      : classes_(setup.keys.Has("classes") ? setup.keys.Texts("classes") : Value::Texts()),
        method_(setup.keys.Text("method") == "blur" ? Redaction::Blur : Redaction::Pixelate),
        margin_(static_cast<float>(setup.keys.Number("margin"))),
        cells_(setup.keys.Int("cells")) {}

  std::vector<std::string> Describe(FrameShape& shape) override {
    CheckLabels(shape, classes_);
    return {};
  }

  void Process(Frame& frame, StageContext& context) override {
    std::vector<Box> boxes;
    Choose(frame.objects, frame.toPicture, boxes);
    Choose(frame.overruled, frame.toPicture, boxes);
    if (boxes.empty()) return;
    // The decoder may still predict from the frame's own pixels, and other branches may show them.
    Stream& stream = context.GetStream();
    const Image copy(frame.picture.Desc(), stream.GetDevice(), {.memory = HostReadableMemory(stream.GetDevice())});
    for (size_t i = 0; i < copy.Planes().size(); ++i) stream.Copy(frame.picture.Planes()[i], copy.Planes()[i]);
    stream.Synchronize();
    for (const Box& box : boxes) Redact(copy, box, method_, cells_);
    frame.picture = copy;
  }

 private:
  void Choose(const std::vector<Object>& objects, const Mapping& toPicture, std::vector<Box>& boxes) const {
    for (const Object& object : objects) {
      Choose(object.objects, toPicture, boxes);
      if (!classes_.empty() && std::ranges::count(classes_, object.label) == 0) continue;
      const Box box = toPicture(object.box);
      const float x = margin_ * box.Width();
      const float y = margin_ * box.Height();
      boxes.push_back({box.x0 - x, box.y0 - y, box.x1 + x, box.y1 + y});
    }
  }

  Value::Texts classes_;
  Redaction method_;
  float margin_;
  int cells_;
};

}  // namespace

StageType RedactStageType() {
  using enum Param::Type;
  return {.schema = {"redact",
                     "Blurs or pixelates objects on a copy of the picture. What the detector misses stays visible.",
                     {Param("classes", Texts, "The labels to hide, of nested objects too; by default all."),
                      Param("method", Text, "Both hide as much.").OneOf({"blur", "pixelate"}).Default("blur"),
                      Param("margin", Number, "Added on each side, as a fraction of the box.").Range(0, 2).Default(0.1),
                      Param("cells", Int, "How many patches of color are left along a box's longer side.")
                          .Range(1, 32)
                          .Default(6)}},
          .create = &Create<RedactStage>,
          .needsPixels = true};
}

}  // namespace MxBase
