#include <cuda.h>
#include <dlfcn.h>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
#include <libavutil/pixdesc.h>
}

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Media/AvImage.h"
#include "MxBase/Media/Cuda/PixelKernels.h"
#include "MxBase/Media/Read/HardwareDecoding.h"
#include "MxBase/Runtime/Cuda/Handles.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

// Their standards fix every bit of a picture, so results do not depend on who decodes.
constexpr std::array kCodecs{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9};

bool IsForNvdec(AVCodecID codec, AVPixelFormat format) {
  constexpr std::array kPastH264{AV_PIX_FMT_YUV420P10, AV_PIX_FMT_YUV420P12, AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV444P10,
                                 AV_PIX_FMT_YUV444P12};
  if (format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P) return true;
  return codec != AV_CODEC_ID_H264 && std::ranges::count(kPastH264, format) > 0;
}

// Containers often have the driver without this part of it.
bool DriverHasNvdec() {
  static const bool has = [] {
    if (dlopen("libnvcuvid.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr) return true;
    Log(LogLevel::Warning, "video is decoded on the CPU, since the driver's decoder does not load ({})", dlerror());
    return false;
  }();
  return has;
}

// If the GPU then refuses the stream, FFmpeg asks again without it.
AVPixelFormat ChooseFormat(AVCodecContext* codec, const AVPixelFormat* offered) {
  // For an odd size, FFmpeg looks for the chroma in the wrong row of the surface.
  const bool even = codec->coded_width % 2 == 0 && codec->coded_height % 2 == 0;
  for (; *offered != AV_PIX_FMT_NONE; ++offered) {
    if (*offered == AV_PIX_FMT_CUDA && even && IsForNvdec(codec->codec_id, codec->sw_pix_fmt)) break;
    if ((av_pix_fmt_desc_get(*offered)->flags & AV_PIX_FMT_FLAG_HWACCEL) == 0) break;
  }
  return *offered;
}

class Nvdec final : public HardwareDecoding {
 public:
  Nvdec(AVCodecContext& codec, Device gpu)
      : gpu_(std::move(gpu)),
        ordinal_(gpu_.State().Backend().CudaOrdinal().value_or(0)),
        stream_(MakeStream(ordinal_)) {
    const GpuScope scope(ordinal_);
    // FFmpeg would make a context of its own, or refuse the runtime's unless it has the flags that FFmpeg likes.
    CUcontext context = CurrentCudaContext();
    if (context == nullptr) Fail(ErrorCode::Internal, "cannot get CUDA's context for the decoder");
    codec.hw_device_ctx = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA);
    if (codec.hw_device_ctx == nullptr) throw std::bad_alloc();
    auto& cuda =
        *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(codec.hw_device_ctx->data)->hwctx);
    cuda.cuda_ctx = context;
    cuda.stream = stream_.get();
    AvCheck(av_hwdevice_ctx_init(codec.hw_device_ctx), "cannot start the GPU's decoder");
    codec.get_format = &ChooseFormat;
    codec.thread_count = 1;  // More would only take more surfaces.
  }

  // The decoder fills its surface on our stream, so the copy comes after that.
  Image Take(const AVFrame& frame, double pixelAspect) override {
    const AVPixFmtDescriptor& stored =
        *av_pix_fmt_desc_get(reinterpret_cast<AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format);
    const int sampleBytes = stored.comp[0].depth > 8 ? 2 : 1;
    // Of a GPU's frame, FFmpeg crops only the right and the bottom.
    const int left = static_cast<int>(frame.crop_left);
    const int top = static_cast<int>(frame.crop_top);
    ImageDesc desc = DescOf(frame, stored.log2_chroma_w == 0 ? PixelFormat::I444 : PixelFormat::Nv12, pixelAspect);
    desc.size = {frame.width - left, frame.height - top};
    Image picture(desc, gpu_);

    const GpuScope scope(ordinal_);
    const DeviceAccess access;
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; i < picture.Planes().size() && status == cudaSuccess; ++i) {
      const Tensor& plane = picture.Planes()[i];
      const ComponentLayout& layout = LayoutOf(desc.format).OfPlane(i);
      const int64_t stride = frame.linesize[i];
      const int64_t corner = (top >> layout.shiftY) * stride + int64_t{layout.ByteOf(left)} * sampleBytes;
      const GpuRows from{frame.data[i] + corner, stride};
      const GpuRows to{plane.Data<uint8_t>(), plane.ByteStrides()[0]};
      const auto rows = static_cast<int>(plane.GetShape()[0]);
      const auto samples = static_cast<int>(plane.GetShape()[1] * plane.GetShape()[2]);
      status = sampleBytes == 2 ? NarrowSamples(from, to, samples, rows, stream_.get())
                                : cudaMemcpy2DAsync(to.data, to.stride, from.data, from.stride, samples, rows,
                                                    cudaMemcpyDeviceToDevice, stream_.get());
    }
    CheckCuda(cudaStreamSynchronize(stream_.get()), "copy a decoded picture");
    CheckCuda(status, "copy a decoded picture");
    return picture;
  }

 private:
  Device gpu_;
  int ordinal_;
  StreamHandle stream_;
};

bool HasCudaPath(const AVCodec& decoder) {
  for (int i = 0; const AVCodecHWConfig* config = avcodec_get_hw_config(&decoder, i); ++i) {
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<HardwareDecoding> AttachNvdec(AVCodecContext& codec, const Device& gpu) {
  // A camera tells its format only with the first picture.
  const bool mayFit = codec.pix_fmt == AV_PIX_FMT_NONE || IsForNvdec(codec.codec_id, codec.pix_fmt);
  if (std::ranges::count(kCodecs, codec.codec_id) == 0 || !mayFit || !HasCudaPath(*codec.codec) || !DriverHasNvdec())
    return nullptr;
  return std::make_unique<Nvdec>(codec, gpu);
}

}  // namespace MxBase
