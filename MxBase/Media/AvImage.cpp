#include "MxBase/Media/AvImage.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <cmath>
#include <utility>

#include "MxBase/Core/Limits.h"
#include "MxBase/Ops/OpenCv/Mat.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

// In the order of PixelFormat and of ColorMatrix.
constexpr std::array kFormats{AV_PIX_FMT_GRAY8,   AV_PIX_FMT_RGB24,   AV_PIX_FMT_BGR24, AV_PIX_FMT_YUV420P,
                              AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV444P, AV_PIX_FMT_NV12,  AV_PIX_FMT_NV21,
                              AV_PIX_FMT_YUYV422, AV_PIX_FMT_UYVY422};
constexpr std::array kMatrices{AVCOL_SPC_SMPTE170M, AVCOL_SPC_BT709, AVCOL_SPC_BT2020_NCL};
constexpr int kScalerFlags = SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT;

// The "J" formats are the plain ones in full range.
int WithoutJ(int format) {
  switch (format) {
    case AV_PIX_FMT_YUVJ420P:
      return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P:
      return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ444P:
      return AV_PIX_FMT_YUV444P;
    case AV_PIX_FMT_YUVJ440P:
      return AV_PIX_FMT_YUV440P;
    case AV_PIX_FMT_YUVJ411P:
      return AV_PIX_FMT_YUV411P;
    default:
      return format;
  }
}

ColorMatrix MatrixOf(const AVFrame& frame) {
  switch (frame.colorspace) {
    case AVCOL_SPC_BT709:
    case AVCOL_SPC_SMPTE240M:
      return ColorMatrix::Bt709;
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
      return ColorMatrix::Bt2020;
    default:
      return ColorMatrix::Bt601;  // Untagged video too, as in FFmpeg and OpenCV.
  }
}

bool IsFullRange(const AVFrame& frame) {
  const bool gray = frame.hw_frames_ctx == nullptr &&
                    av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format))->nb_components < 3;
  return frame.color_range == AVCOL_RANGE_JPEG || WithoutJ(frame.format) != frame.format || gray;
}

PixelFormat NearestFormat(int format) {
  const AVPixFmtDescriptor& facts = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(format));
  if ((facts.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0) return PixelFormat::Bgr;
  if (facts.nb_components < 3) return PixelFormat::Gray;
  if (facts.log2_chroma_w == 0) return PixelFormat::I444;
  return facts.log2_chroma_h == 0 ? PixelFormat::I422 : PixelFormat::I420;
}

AVColorRange RangeTag(const ImageDesc& desc) {
  return desc.range == ColorRange::Full || !LayoutOf(desc.format).yuv ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
}

// Our gray pictures have the full range, and swscale takes all gray for that.
Image StretchedToFullRange(const Image& gray, const Device& device) {
  Image full(gray.Desc(), device, {.memory = HostReadableMemory(device)});
  cv::Mat pixels = MatOf(full.Planes()[0]);
  constexpr double kGain = 255.0 / 219;
  MatOf(gray.Planes()[0]).convertTo(pixels, CV_8U, kGain, -16 * kGain);
  return full;
}

AvPointer<AVFrame> EmptyFrame(const ImageDesc& desc) {
  AvPointer<AVFrame> frame = AvOwn(av_frame_alloc());
  frame->width = desc.size.width;
  frame->height = desc.size.height;
  frame->format = kFormats.at(static_cast<size_t>(desc.format));
  frame->colorspace = kMatrices.at(static_cast<size_t>(desc.matrix));
  frame->color_range = RangeTag(desc);
  return frame;
}

// The largest size within `canvas` that keeps the picture's proportions. The slack is for sides that were made even.
Size FittedSize(const ImageDesc& picture, const ImageDesc& canvas) {
  const double ratio = picture.size.width * picture.pixelAspect / canvas.pixelAspect / picture.size.height;
  const auto side = [](double exact, int most) {
    return exact > most * 0.98 - 2 ? most : std::max(2, 2 * static_cast<int>(std::lround(exact / 2)));
  };
  return {side(canvas.size.height * ratio, canvas.size.width), side(canvas.size.width / ratio, canvas.size.height)};
}

AvPointer<AVFrame> CenteredOnBlack(const AVFrame& picture, const ImageDesc& desc) {
  constexpr const char* kWhat = "cannot pad a picture";
  AvPointer<AVFrame> canvas = EmptyFrame(desc);
  AvCheck(av_frame_get_buffer(canvas.get(), 0), kWhat);
  std::array<ptrdiff_t, 4> strides{};
  std::copy_n(canvas->linesize, strides.size(), strides.begin());
  AvCheck(av_image_fill_black(canvas->data, strides.data(), static_cast<AVPixelFormat>(canvas->format),
                              canvas->color_range, canvas->width, canvas->height),
          kWhat);
  const AvPointer<AVFrame> window = AvOwn(av_frame_clone(canvas.get()));
  window->crop_left = (canvas->width - picture.width) / 4 * 2;
  window->crop_top = (canvas->height - picture.height) / 4 * 2;
  AvCheck(av_frame_apply_cropping(window.get(), AV_FRAME_CROP_UNALIGNED), kWhat);
  AvCheck(av_frame_copy(window.get(), &picture), kWhat);
  return canvas;
}

}  // namespace

ImageDesc DescOf(const AVFrame& frame, PixelFormat format, double pixelAspect) {
  return {{frame.width, frame.height},
          format,
          MatrixOf(frame),
          IsFullRange(frame) ? ColorRange::Full : ColorRange::Limited,
          pixelAspect};
}

Image Rescaler::Adopt(AvPointer<AVFrame> frame, double pixelAspect, const Device& device) {
  const auto* known = std::ranges::find(kFormats, WithoutJ(frame->format));
  const bool splitPixelPair =
      (frame->format == AV_PIX_FMT_YUYV422 || frame->format == AV_PIX_FMT_UYVY422) && frame->width % 2 != 0;
  const bool usable = known != kFormats.end() && !splitPixelPair;
  const ImageDesc desc = DescOf(
      *frame, usable ? static_cast<PixelFormat>(known - kFormats.begin()) : NearestFormat(frame->format), pixelAspect);
  const bool limitedGray = desc.format == PixelFormat::Gray && frame->color_range == AVCOL_RANGE_MPEG;
  const std::vector<TensorDesc> shapes = desc.Planes();
  const std::shared_ptr<AVFrame> owner = usable ? std::move(frame) : Convert(*frame, desc);
  std::vector<Tensor> planes;
  planes.reserve(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    planes.push_back(
        Tensor::Borrow(owner->data[i], shapes[i], device, {owner->linesize[i], shapes[i].shape[2], 1}, owner));
  }
  const Image image(desc, std::move(planes));
  return limitedGray ? StretchedToFullRange(image, device) : image;
}

AvPointer<AVFrame> Rescaler::Export(const Image& image, const ImageDesc& wanted) {
  ImageDesc fitted = wanted;
  fitted.size = FittedSize(image.Desc(), wanted);
  return fitted == wanted ? Stretch(image, wanted) : CenteredOnBlack(*Stretch(image, fitted), wanted);
}

AvPointer<AVFrame> Rescaler::Stretch(const Image& image, const ImageDesc& wanted) {
  ImageDesc desc = image.Desc();
  desc.pixelAspect = wanted.pixelAspect;
  const std::vector<Tensor>& planes = image.Planes();
  if (desc != wanted) {
    // swscale reads whole vectors, past the end of a row, so it gets planes with FFmpeg's own padding.
    const AvPointer<AVFrame> padded = EmptyFrame(desc);
    AvCheck(av_frame_get_buffer(padded.get(), 0), "cannot convert a picture");
    for (size_t i = 0; i < planes.size(); ++i) {
      for (int64_t y = 0; y < planes[i].GetShape()[0]; ++y) {
        std::copy_n(planes[i].Data<uint8_t>() + y * planes[i].ByteStrides()[0],
                    planes[i].GetShape()[1] * planes[i].GetShape()[2], padded->data[i] + y * padded->linesize[i]);
      }
    }
    return Convert(*padded, wanted);
  }
  AvPointer<AVFrame> frame = EmptyFrame(desc);
  for (size_t i = 0; i < planes.size(); ++i) {
    frame->data[i] = planes[i].Data<uint8_t>();
    frame->linesize[i] = static_cast<int>(planes[i].ByteStrides()[0]);
  }
  auto owner = std::make_unique<Image>(image);
  const auto release = [](void* opaque, uint8_t*) { delete static_cast<Image*>(opaque); };
  frame->buf[0] = av_buffer_create(frame->data[0], 0, release, owner.get(), AV_BUFFER_FLAG_READONLY);
  if (frame->buf[0] == nullptr) throw std::bad_alloc();
  std::ignore = owner.release();
  return frame;
}

AvPointer<AVFrame> Rescaler::Convert(const AVFrame& from, const ImageDesc& wanted) {
  AvPointer<AVFrame> to = EmptyFrame(wanted);
  const int fromMatrix = kMatrices.at(static_cast<size_t>(MatrixOf(from)));
  const int fromFull = IsFullRange(from) ? 1 : 0;
  const int toFull = to->color_range == AVCOL_RANGE_JPEG ? 1 : 0;
  const std::array input{from.width, from.height, WithoutJ(from.format), fromMatrix, fromFull};
  if (!context_ || input != contextInput_ || wanted != contextOutput_) {
    AvPointer<SwsContext> context = AvOwn(sws_alloc_context());
    // The ranges must be known before the context starts, or it picks a plain copy that ignores them.
    for (const auto& [key, value] : std::initializer_list<std::pair<const char*, int>>{{"srcw", from.width},
                                                                                       {"srch", from.height},
                                                                                       {"src_format", input[2]},
                                                                                       {"src_range", fromFull},
                                                                                       {"dstw", to->width},
                                                                                       {"dsth", to->height},
                                                                                       {"dst_format", to->format},
                                                                                       {"dst_range", toFull},
                                                                                       {"sws_flags", kScalerFlags}}) {
      AvCheck(av_opt_set_int(context.get(), key, value, 0), key);
    }
    AvCheck(sws_init_context(context.get(), nullptr, nullptr), "cannot convert a picture");
    sws_setColorspaceDetails(context.get(), sws_getCoefficients(fromMatrix), fromFull,
                             sws_getCoefficients(to->colorspace), toFull, 0, 1 << 16, 1 << 16);
    context_ = std::move(context);
    contextInput_ = input;
    contextOutput_ = wanted;
  }
  AvCheck(av_frame_get_buffer(to.get(), 0), "cannot convert a picture");
  AvCheck(sws_scale(context_.get(), from.data, from.linesize, 0, from.height, to->data, to->linesize),
          "cannot convert a picture");
  return to;
}

void SizeGuard::Watch(AVCodecContext& codec) {
  codec.opaque = this;
  codec.get_buffer2 = [](AVCodecContext* context, AVFrame* frame, int flags) {
    try {
      CheckPictureSize(context->width, context->height);
    } catch (...) {
      SizeGuard& self = *static_cast<SizeGuard*>(context->opaque);
      const std::scoped_lock lock(self.mutex_);
      self.refusal_ = std::current_exception();
      return AVERROR(EINVAL);
    }
    return avcodec_default_get_buffer2(context, frame, flags);
  };
#if LIBAVCODEC_VERSION_MAJOR < 60
  // Or else each frame thread would wait for the caller to allocate its picture.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  codec.thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
  // dav1d allocates its pictures itself.
  if (codec.codec_id == AV_CODEC_ID_AV1) codec.max_pixels = Limits::kPicturePixels;
}

void SizeGuard::ThrowIfRefused() {
  const std::scoped_lock lock(mutex_);
  if (refusal_) std::rethrow_exception(std::exchange(refusal_, nullptr));
}

void Describe(const ImageDesc& desc, AVCodecContext& codec) {
  codec.width = desc.size.width;
  codec.height = desc.size.height;
  codec.pix_fmt = kFormats.at(static_cast<size_t>(desc.format));
  codec.colorspace = kMatrices.at(static_cast<size_t>(desc.matrix));
  codec.color_range = RangeTag(desc);
  codec.sample_aspect_ratio = av_d2q(desc.pixelAspect, 4096);
}

}  // namespace MxBase
