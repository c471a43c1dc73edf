#include "MxBase/Pipeline/Sources/Sleep/Hearsay.h"

namespace MxBase {
namespace {

// How far the watched and the vital area reach beyond the figures, as shares of the picture's longer side.
constexpr float kNear = 0.25F;
constexpr float kClose = 0.03F;

Box Including(const Box& box, Point point) {
  return {std::min(box.x0, point.x), std::min(box.y0, point.y), std::max(box.x1, point.x), std::max(box.y1, point.y)};
}

std::optional<Box> AroundFigures(const Frame& frame) {
  std::optional<Box> around;
  for (const auto& outlines : frame.attachments.Get<Outlines>().ofStages) {
    for (const Outline& outline : *outlines) {
      for (const Point point : outline.points)
        around = Including(around.value_or(Box{point.x, point.y, point.x, point.y}), point);
    }
  }
  return around;
}

Box InFractions(const Box& box, Size picture, float reach = 0) {
  const Box whole = BoxAround(picture);
  const float margin = reach * std::max(whole.x1, whole.y1);
  return {(box.x0 - margin) / whole.x1, (box.y0 - margin) / whole.y1, (box.x1 + margin) / whole.x1,
          (box.y1 + margin) / whole.y1};
}

Box AsStored(Box box, const Orientation& orientation) {
  for (int turned = 0; turned < orientation.degrees; turned += 90) box = {box.y0, 1 - box.x1, box.y1, 1 - box.x0};
  return orientation.mirror ? Box{1 - box.x1, box.y0, 1 - box.x0, box.y1} : box;
}

}  // namespace

void Hearsay::Note(const Frame& frame) {
  const std::scoped_lock lock(mutex_);
  if (const std::optional<Box> figures = AroundFigures(frame)) {
    interest_.vital = InFractions(*figures, frame.size, kClose);
    if (onlyNearFigures_) interest_.watched = InFractions(*figures, frame.size, kNear);
  }
  const bool asked = std::ranges::any_of(frame.attachments.Get<KeepAwake>().places, [&](const Box& place) {
    return !onlyNearFigures_ || Intersection(InFractions(place, frame.size), interest_.watched).Area() > 0;
  });
  if (!frame.frame) askedInPreview_ = asked;
  if (frame.frame && asked) askedIn_ = frame.frame;
}

bool Hearsay::AskedSince(int64_t frame) const {
  const std::scoped_lock lock(mutex_);
  return askedIn_ >= frame;
}

bool Hearsay::AskedInPreview() const {
  const std::scoped_lock lock(mutex_);
  return askedInPreview_;
}

MotionWatch::Interest Hearsay::InterestIn(const Orientation& orientation) const {
  const std::scoped_lock lock(mutex_);
  return {AsStored(interest_.watched, orientation), AsStored(interest_.vital, orientation)};
}

}  // namespace MxBase
