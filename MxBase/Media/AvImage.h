#pragma once

#include <array>
#include <exception>
#include <mutex>

#include "MxBase/Media/Ffmpeg.h"
#include "MxBase/Runtime/Image.h"

// Pictures between FFmpeg and us.
namespace MxBase {

/// How to show a stored picture upright: mirror it left to right, then turn it clockwise.
struct Orientation {
  bool mirror = false;
  int degrees = 0;

  bool operator==(const Orientation&) const = default;
};

/// With the frame's size and color tags.
ImageDesc DescOf(const AVFrame& frame, PixelFormat format, double pixelAspect);

/// Brings pictures to another format or size with swscale. Not thread-safe.
class Rescaler {
 public:
  /// The result's planes are `frame`'s own, with no copy, if we have a PixelFormat for them. Other formats, such as
  /// those of 10 bits, become the nearest one that we have.
  Image Adopt(AvPointer<AVFrame> frame, double pixelAspect, const Device& device);

  /// A frame that fits `wanted`, with black bars if its proportions differ. It shares the image's planes if they fit
  /// already.
  AvPointer<AVFrame> Export(const Image& image, const ImageDesc& wanted);

 private:
  AvPointer<AVFrame> Stretch(const Image& image, const ImageDesc& wanted);
  AvPointer<AVFrame> Convert(const AVFrame& from, const ImageDesc& wanted);

  AvPointer<SwsContext> context_;
  std::array<int, 5> contextInput_{};
  ImageDesc contextOutput_;
};

/// Stops a decoder between the header and the pixels of a picture that is past the limits. FFmpeg's own `max_pixels`
/// reports that as damage, and forgets the size.
class SizeGuard {
 public:
  SizeGuard() = default;
  SizeGuard(const SizeGuard&) = delete;
  SizeGuard& operator=(const SizeGuard&) = delete;

  /// Call it before opening the codec, which it must outlive.
  void Watch(AVCodecContext& codec);
  void ThrowIfRefused();

 private:
  std::mutex mutex_;
  std::exception_ptr refusal_;
};

/// Sets a codec's size, format and color tags.
void Describe(const ImageDesc& desc, AVCodecContext& codec);

}  // namespace MxBase
