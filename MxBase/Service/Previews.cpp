#include "MxBase/Service/Previews.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Media/Read/StillImage.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/Stages/Pictures/FrameDrawing.h"

namespace MxBase::Service {
namespace {

using namespace std::chrono_literals;

constexpr int kQuality = 80;
constexpr double kShortestInterval = 0.1;
constexpr double kLongestInterval = 2;
// A few percent of a core: two pictures of 640x360, ten times a second.
constexpr double kPixelsPerWorkerSecond = 5e6;
constexpr auto kPollPeriod = 20ms;

// Few widths, so that clients share their pictures.
int SharedWidth(int64_t asked) {
  for (const int width : {320, 640, 1280, 1920}) {
    if (asked <= width) return width;
  }
  return Limits::kPictureSide;
}

Size ShownSize(const ImageDesc& picture, int mostWidth) {
  const double width = picture.size.width * picture.pixelAspect;
  const double scale = std::min(1.0, mostWidth / width);
  const auto side = [&](double length) { return std::max(1, static_cast<int>(std::lround(length * scale))); };
  return {side(width), side(picture.size.height)};
}

}  // namespace

std::string Previews::Render(Frame frame, int width, bool annotated, View& view) {
  const ImageDesc desc = frame.picture.Desc();
  const Device device = frame.picture.Planes()[0].GetDevice();
  const Size size = ShownSize(desc, width);
  if (view.planned != std::pair(desc, device)) {
    const OperatorDesc resize("resize", {{"width", size.width}, {"height", size.height}});
    view.plan =
        std::make_shared<Plan>(device, ResolveChain(desc.Planes(), {ConvertColorDesc(desc, PixelFormat::Bgr), resize}));
    view.planned = {desc, device};
    view.pixels = int64_t{size.width} * size.height;
  }
  const Image shown({size, PixelFormat::Bgr}, device, {.memory = HostReadableMemory(device)});
  {
    StreamLease stream(device);
    view.plan->Launch(*stream, frame.picture.Planes(), shown.Planes());
    stream->Synchronize();
  }
  frame.picture = shown;
  frame.toPicture = frame.toPicture.Then(
      Mapping::Between({0, 0, desc.size.width, desc.size.height}, {0, 0, size.width, size.height}));
  if (annotated) PaintFrame(frame, {.objects = {.maskOpacity = 0.45}});
  return EncodeImage(shown, ".jpg", kQuality);
}

Previews::Jpeg Previews::Get(const std::string& source, int64_t width, bool annotated) {
  if (const auto frame = table_.Latest(source); !frame || frame->picture.Empty()) return nullptr;
  std::shared_ptr<View> view;
  {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<View>& slot = views_[{source, SharedWidth(width), annotated}];
    if (!slot) slot = std::make_shared<View>();
    view = slot;
    view->askedAt = Clock::now();
  }
  const std::scoped_lock lock(view->mutex);
  const Clock::time_point now = Clock::now();
  const std::shared_ptr<const Frame> frame = table_.Latest(source);
  if (now < view->due || !frame || frame->picture.Empty() || frame == view->shown.lock()) return view->jpeg;
  view->jpeg = std::make_shared<std::string>(Render(*frame, SharedWidth(width), annotated, *view));
  view->shown = frame;
  view->renderedAt = now;
  // Counted from the last due time, so that late askers do not lower the rate.
  view->due = std::max(view->due + ToDuration(interval_), now + ToDuration(interval_ / 2));
  ++encoded_;
  return view->jpeg;
}

Reply::Stream Previews::Stream(const std::vector<std::string>& sources, int64_t width, bool endsWithSource) {
  using Sent = std::map<std::string, std::weak_ptr<const std::string>>;
  ++streams_;
  return [=, this, counted = std::shared_ptr<void>(nullptr, [this](void*) { --streams_; }), sent = Sent(),
          lastSent = Clock::now()](std::string& bytes) mutable {
    const bool quiet = Clock::now() - lastSent >= 1s;
    Sent earlier = std::exchange(sent, {});
    // A browser shows a part of Motion JPEG only when the next one starts, so there the last is sent again.
    if (quiet && endsWithSource) earlier.clear();
    for (const std::string& source : sources.empty() ? table_.Names() : sources) {
      if (endsWithSource && !table_.OriginOf(source)) return false;
      table_.NoteWatched(source);
      const Jpeg jpeg = Get(source, width, true);
      if (!jpeg || !sent.emplace(source, jpeg).second || jpeg == earlier[source].lock()) continue;
      bytes += fmt::format("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\nX-Source: {}\r\n\r\n{}\r\n",
                           jpeg->size(), PercentEncoded(source), *jpeg);
    }
    if (quiet && bytes.empty()) bytes = "\r\n";
    bytes.empty() ? std::this_thread::sleep_for(kPollPeriod) : void(lastSent = Clock::now());
    return true;
  };
}

void Previews::Tend(int workers) {
  const Clock::time_point now = Clock::now();
  const std::scoped_lock lock(mutex_);
  std::erase_if(views_, [&](const auto& entry) { return now - entry.second->askedAt.load() > 3s; });
  double pixels = 0;
  for (const auto& [key, view] : views_) {
    if (now - view->renderedAt.load() < 3s) pixels += static_cast<double>(view->pixels);
  }
  interval_ = std::clamp(pixels / (kPixelsPerWorkerSecond * workers), kShortestInterval, kLongestInterval);
}

}  // namespace MxBase::Service
