#pragma once

#include <string_view>
#include <vector>

#include "MxBase/Core/Geometry.h"
#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// Eight bits a sample. I420, I422 and I444 have three planes, Nv12 and Nv21 two, and the others one.
enum class PixelFormat { Gray, Rgb, Bgr, I420, I422, I444, Nv12, Nv21, Yuyv, Uyvy };
enum class ColorMatrix { Bt601, Bt709, Bt2020 };
enum class ColorRange { Limited, Full };

std::string_view ToString(PixelFormat format);

struct ImageDesc {
  Size size;
  PixelFormat format = PixelFormat::Bgr;
  /// These two matter for YUV formats only.
  ColorMatrix matrix = ColorMatrix::Bt601;
  ColorRange range = ColorRange::Limited;
  /// A pixel's width over its height.
  double pixelAspect = 1;

  /// Each plane is uint8[rows, columns, channels]. Subsampled planes round their size up.
  std::vector<TensorDesc> Planes() const;

  bool operator==(const ImageDesc&) const = default;
};

/// A picture: one tensor per plane, and how to read them. Copies share the pixels.
class Image {
 public:
  Image() = default;
  explicit Image(const ImageDesc& desc, const Device& device = Device::Current(), AllocationOptions options = {});
  /// Throws unless the planes are those of desc.Planes(). Their rows may have any stride.
  Image(const ImageDesc& desc, std::vector<Tensor> planes);

  /// Uses the caller's memory, in which the planes follow each other with no gaps, as Tensor::Borrow does.
  static Image Borrow(void* data, const ImageDesc& desc, const Device& device = Device::Current());

  bool Empty() const { return planes_.empty(); }
  const ImageDesc& Desc() const { return desc_; }
  const std::vector<Tensor>& Planes() const { return planes_; }

  /// A view of a part. Its corner must be that of a chroma sample.
  Image Crop(const Rect& part) const;

 private:
  ImageDesc desc_;
  std::vector<Tensor> planes_;
};

}  // namespace MxBase
