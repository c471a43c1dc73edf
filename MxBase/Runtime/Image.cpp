#include "MxBase/Runtime/Image.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

int ShiftUp(int value, int shift) {
  return (value + (1 << shift) - 1) >> shift;
}

}  // namespace

std::vector<TensorDesc> ImageDesc::Planes() const {
  CheckPictureSize(size.width, size.height);
  const PixelLayout& layout = LayoutOf(format);
  if (layout.yuv && layout.PlaneCount() == 1 && size.width % 2 != 0) {
    Fail(ErrorCode::InvalidArgument, "a {} picture needs an even width, not {}", layout.name, size.width);
  }
  std::vector<TensorDesc> planes;
  for (size_t plane = 0; plane < layout.PlaneCount(); ++plane) {
    const ComponentLayout& first = layout.OfPlane(plane);
    planes.push_back({{ShiftUp(size.height, first.shiftY), ShiftUp(size.width, first.shiftX), first.step}});
  }
  return planes;
}

Image::Image(const ImageDesc& desc, const Device& device, AllocationOptions options) : desc_(desc) {
  for (const TensorDesc& plane : desc.Planes()) planes_.emplace_back(plane, device, options);
}

Image::Image(const ImageDesc& desc, std::vector<Tensor> planes) : desc_(desc), planes_(std::move(planes)) {
  const std::vector<TensorDesc> expected = desc.Planes();
  if (planes_.size() != expected.size()) {
    Fail(ErrorCode::InvalidArgument, "a {} picture has {} planes, not {}", ToString(desc.format), expected.size(),
         planes_.size());
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (planes_[i].Desc() != expected[i] || !planes_[i].IsContiguousFrom(1)) {
      Fail(ErrorCode::InvalidArgument, "plane {} of a {}x{} {} picture must be {} with no gaps inside a row, not {}", i,
           desc.size.width, desc.size.height, ToString(desc.format), ToString(expected[i]),
           ToString(planes_[i].Desc()));
    }
  }
}

Image Image::Borrow(void* data, const ImageDesc& desc, const Device& device) {
  std::vector<Tensor> planes;
  for (const TensorDesc& plane : desc.Planes())
    data = planes.emplace_back(Tensor::Borrow(data, plane, device)).Data() + plane.ByteSize();
  return {desc, std::move(planes)};
}

Image Image::Crop(const Rect& part) const {
  const PixelLayout& layout = LayoutOf(desc_.format);
  const ComponentLayout& chroma = layout.components[layout.componentCount - 1];
  if (part.x % (1 << chroma.shiftX) != 0 || part.y % (1 << chroma.shiftY) != 0) {
    Fail(ErrorCode::InvalidArgument, "a view of a {} picture cannot start at {},{}, inside a chroma sample",
         layout.name, part.x, part.y);
  }
  ImageDesc desc = desc_;
  desc.size = {part.width, part.height};
  const std::vector<TensorDesc> shapes = desc.Planes();
  std::vector<Tensor> planes;
  for (size_t i = 0; i < planes_.size(); ++i) {
    const int64_t top = part.y >> layout.OfPlane(i).shiftY;
    const int64_t left = part.x >> layout.OfPlane(i).shiftX;
    planes.push_back(planes_[i].Slice(0, top, top + shapes[i].shape[0]).Slice(1, left, left + shapes[i].shape[1]));
  }
  return {desc, std::move(planes)};
}

}  // namespace MxBase
