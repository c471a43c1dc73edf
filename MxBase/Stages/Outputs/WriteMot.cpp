// Written with the public API alone, as an application's stage would be.
#include <fmt/core.h>

#include "MxBase/MxBase.h"

namespace MxBase {
namespace {

class WriteMot final : public Stage {
 public:
  explicit WriteMot(const StageSetup& setup) : output_(setup) {}

  void On(const Notice& notice, StageContext& context) override {
    if (notice.kind == Notice::SourceEnd) TextOutput::Close(context);
  }

  void Process(Frame& frame, StageContext& context) override {
    std::string rows;
    for (const Object& object : frame.objects) {
      if (!object.track) continue;
      const Box& box = object.box;
      rows += fmt::format("{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.4f},-1,-1,-1\n", frame.frame.value_or(0) + 1,
                          *object.track, box.x0, box.y0, box.x1 - box.x0, box.y1 - box.y0, object.score);
    }
    // Even with no rows, since scorers expect a file for each sequence.
    output_.Write(std::move(rows), context);
  }

 private:
  TextOutput output_;
};

}  // namespace

StageType WriteMotStageType() {
  return TextOutput::Declare(
      {{"write_mot", "Writes each source's confirmed tracks as MOTChallenge text, with frames counted from 1."},
       {.readsAllObjects = true, .needsTracks = true},
       &Create<WriteMot>},
      "{source}.txt");
}

}  // namespace MxBase
