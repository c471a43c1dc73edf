#include "MxBase/Pipeline/PictureOps.h"

#include "MxBase/Media/Paint/Painter.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {

namespace {

// An attachment: one picture in both memories, so that it crosses to or from a separate card only once. It goes stale
// when a stage replaces the frame's picture.
struct Mirror {
  Tensor firstPlaneOnCard;
  Image onHost;
};

}  // namespace

std::shared_ptr<const Plan> PlanCache::For(const Device& device, const ImageDesc& picture, const Operators& operators) {
  return ofPictures_.Get(picture, [&] { return Plan(device, ResolveChain(picture.Planes(), operators())); });
}

Image OnHost(const Image& picture, Stream& stream) {
  return picture.Empty() ? picture : Image(picture.Desc(), OnHost(picture.Planes(), stream));
}

Image AlreadyOnHost(const Frame& frame) {
  if (frame.picture.Empty()) return {};
  const Tensor& plane = frame.picture.Planes()[0];
  if (plane.Memory() == MemoryKind::Host || plane.GetDevice().State().SharesHostMemory()) return frame.picture;
  const auto& mirror = frame.attachments.Get<Mirror>();
  return TensorInternals::SameView(plane, mirror.firstPlaneOnCard) ? mirror.onHost : Image();
}

Image PictureOnHost(Frame& frame, Stream& stream) {
  if (Image known = AlreadyOnHost(frame); !known.Empty() || frame.picture.Empty()) return known;
  return (frame.attachments.Edit<Mirror>() = {frame.picture.Planes()[0], OnHost(frame.picture, stream)}).onHost;
}

void UploadPicture(Frame& frame, Stream& stream) {
  const Device& device = stream.GetDevice();
  if (device.State().SharesHostMemory() || frame.picture.Planes()[0].Memory() == MemoryKind::Device) return;
  const Image onCard(frame.picture.Desc(), device);
  for (size_t i = 0; i < onCard.Planes().size(); ++i) stream.Copy(frame.picture.Planes()[i], onCard.Planes()[i]);
  frame.attachments.Edit<Mirror>() = {onCard.Planes()[0], std::exchange(frame.picture, onCard)};
}

Image ToBgr(const Image& picture, PlanCache& plans, Stream& stream) {
  const ImageDesc& desc = picture.Desc();
  if (desc.format == PixelFormat::Bgr) return picture;
  const auto plan =
      plans.For(stream.GetDevice(), desc, [&] { return std::vector{ConvertColorDesc(desc, PixelFormat::Bgr)}; });
  return {{.size = desc.size, .pixelAspect = desc.pixelAspect}, plan->Launch(stream, picture.Planes())};
}

Image PaintableCopy(const Image& picture, PlanCache& plans, Stream& stream) {
  if (!Painter::CanPaint(picture.Desc().format)) return OnHost(ToBgr(picture, plans, stream), stream);
  Image copy(picture.Desc(), stream.GetDevice(), {.memory = HostReadableMemory(stream.GetDevice())});
  for (size_t i = 0; i < copy.Planes().size(); ++i) stream.Copy(picture.Planes()[i], copy.Planes()[i]);
  stream.Synchronize();
  return copy;
}

Image Upright(const Image& picture, const Orientation& orientation, Stream& stream) {
  const bool swapsAxes = orientation.degrees % 180 != 0;
  const PixelLayout& layout = LayoutOf(picture.Desc().format);
  const ComponentLayout& chroma = layout.components[layout.componentCount - 1];
  const Size size = picture.Desc().size;
  const bool chromaTurns = (!layout.yuv || layout.PlaneCount() > 1) && (!swapsAxes || chroma.shiftX == chroma.shiftY) &&
                           size.width % (1 << chroma.shiftX) == 0 && size.height % (1 << chroma.shiftY) == 0;
  PlanCache once;
  const Image stored = chromaTurns ? picture : ToBgr(picture, once, stream);

  std::vector<OperatorDesc> operators;
  if (orientation.mirror) operators.emplace_back("flip");
  if (orientation.degrees != 0) operators.emplace_back("rotate", Params{{"degrees", orientation.degrees}});
  std::vector<Tensor> planes;
  for (const Tensor& plane : stored.Planes()) {
    planes.push_back(Plan(stream.GetDevice(), ResolveChain({plane.Desc()}, operators)).Launch(stream, {plane})[0]);
  }
  ImageDesc desc = stored.Desc();
  if (swapsAxes) {
    desc.size = {size.height, size.width};
    desc.pixelAspect = 1 / desc.pixelAspect;
  }
  return {desc, std::move(planes)};
}

}  // namespace MxBase
