#include <fmt/core.h>

#include "MxBase/Media/Painter.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

// Light enough for black text, and far enough apart to tell on video.
constexpr std::array<Rgb, 10> kPalette{{{0, 230, 118},
                                        {255, 196, 0},
                                        {64, 196, 255},
                                        {255, 128, 171},
                                        {255, 145, 64},
                                        {179, 157, 255},
                                        {24, 255, 255},
                                        {198, 255, 0},
                                        {255, 110, 110},
                                        {234, 128, 252}}};

class Draw final : public Stage {
 public:
  explicit Draw(const StageSetup& setup) : labels_(setup.keys.Flag("labels")), scores_(setup.keys.Flag("scores")) {}

  void Process(Frame& frame, StageContext& context) override {
    if (frame.objects.empty()) return;
    Stream& stream = context.GetStream();
    frame.picture = OwnCopy(frame.picture, stream);
    stream.Call([this, &frame] { Paint(frame); });
  }

 private:
  // The decoder may still predict from the frame's own pixels, and other branches may show them.
  Image OwnCopy(const Image& picture, Stream& stream) {
    if (!Painter::CanPaint(picture.Desc().format)) return OnHost(ToBgr(picture, plans_, stream), stream);
    Image copy(picture.Desc(), stream.GetDevice(), {.memory = HostReadableMemory(stream.GetDevice())});
    for (size_t i = 0; i < copy.Planes().size(); ++i) stream.Copy(picture.Planes()[i], copy.Planes()[i]);
    return copy;
  }

  void Paint(const Frame& frame) const {
    Painter painter(frame.picture);
    const Size size = frame.picture.Desc().size;
    // The best come first, so going backwards leaves them on top.
    for (auto object = frame.objects.rbegin(); object != frame.objects.rend(); ++object) {
      const Box box = Intersection(frame.toPicture(object->box),
                                   {0, 0, static_cast<float>(size.width), static_cast<float>(size.height)});
      if (box.Area() == 0) continue;
      const Rgb& color = kPalette[object->classId % kPalette.size()];
      painter.Outline(box, color);
      std::string text = labels_ ? object->label : "";
      if (scores_) text += fmt::format("{}{:.2f}", labels_ ? " " : "", object->score);
      if (!text.empty()) painter.Label(text, box.x0, box.y0, color);
    }
  }

  bool labels_;
  bool scores_;
  PlanCache plans_;
};

}  // namespace

StageType DrawStageType() {
  using enum Param::Type;
  return {{"draw",
           "Draws the objects onto a copy of the picture.",
           {Param("labels", Flag, "Whether to show each object's label.").Default(true),
            Param("scores", Flag, "Whether to show its score.").Default(true)}},
          &Create<Draw>};
}

}  // namespace MxBase
