#include <fmt/core.h>

#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/Results/DiskWatch.h"
#include "MxBase/Pipeline/Sources/Source.h"
#include "MxBase/Pipeline/Sources/SourceKeys.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

// A video's codec runs in its source, which must go in order. This stage does the part that need not.
class Decode final : public Stage {
 public:
  explicit Decode(const StageSetup& setup) : uploads_(!setup.device.State().SharesHostMemory()) {}

  std::vector<std::string> Describe(FrameShape& shape) const override {
    return {
        fmt::format("{}x{} {}", shape.picture.size.width, shape.picture.size.height, ToString(shape.picture.format))};
  }

  void Prepare(const RunSetup& setup) override { disks_ = setup.disks; }

  void Process(Frame& frame, StageContext& context) override {
    // From here, the first stage, it reaches every output.
    if (auto news = disks_ != nullptr && frame.frame ? disks_->TakeNews() : std::nullopt)
      context.Raise(news->type, news->fields);
    if (const auto pending = frame.attachments.Take<PendingDecode>())
      frame.picture = pending->finish(context.GetStream());
    if (frame.picture.Empty()) return;
    frame.size = frame.picture.Desc().size;
    if (uploads_) UploadPicture(frame, context.GetStream());
  }

 private:
  bool uploads_;
  DiskWatch* disks_ = nullptr;
};

}  // namespace

StageType DecodeStageType() {
  return {
      {"decode",
       "Decodes each source into upright pictures. It is implied when left out. Its keys apply to every source that "
       "does not set them itself.",
       PlaybackParams()},
      {.staysOnStream = true},
      &Create<Decode>,
      {"source_up", "source_down", "disk_low", "disk_ok"}};
}

}  // namespace MxBase
