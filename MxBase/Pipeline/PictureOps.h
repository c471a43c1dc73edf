#pragma once

#include <functional>
#include <vector>

#include "MxBase/Core/RecentCache.h"
#include "MxBase/Media/AvImage.h"
#include "MxBase/Pipeline/Frame.h"
#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/Launch.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {

/// A stage's plans, one for each kind of input that it has met lately. Thread-safe.
class PlanCache {
 public:
  using Operators = std::function<std::vector<OperatorDesc>()>;

  /// `operators` must depend on nothing but the input and on the stage's own keys.
  std::shared_ptr<const Plan> For(const Device& device, const ImageDesc& picture, const Operators& operators);

 private:
  static constexpr size_t kCapacity = 32;

  RecentCache<ImageDesc, Plan> ofPictures_{kCapacity};
};

/// As for tensors.
Image OnHost(const Image& picture, Stream& stream);

/// The frame's picture if the host can read it with no copy, and else an empty one.
Image AlreadyOnHost(const Frame& frame);
/// Downloads the frame's picture, unless that was done before or it came from the host.
Image PictureOnHost(Frame& frame, Stream& stream);
/// On a separate card, queues the one upload of a picture that the host has decoded.
void UploadPicture(Frame& frame, Stream& stream);

/// Queues the conversion of any picture to BGR, unless it is that already. `plans` must serve nothing else.
Image ToBgr(const Image& picture, PlanCache& plans, Stream& stream);

/// A copy that the host can paint on at once. The decoder may still predict from a frame's own pixels, and other
/// branches may show them. `plans` is as for ToBgr.
Image PaintableCopy(const Image& picture, PlanCache& plans, Stream& stream);

/// Queues the turning of a stored picture. It stays YUV where its chroma can be turned too.
Image Upright(const Image& picture, const Orientation& orientation, Stream& stream);

}  // namespace MxBase
