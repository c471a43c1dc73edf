// Decoding through VA-API or Quick Sync.
extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/hwcontext.h>
}

#include <map>
#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Media/AvImage.h"
#include "MxBase/Media/Read/HardwareDecoding.h"

namespace MxBase {
namespace {

// All decoders share one connection to the driver, which lasts as long as the process.
AVBufferRef* ShareDriver(const std::string& api) {
  static std::mutex mutex;
  static auto& drivers = *new std::map<std::string, AVBufferRef*>;
  const std::scoped_lock lock(mutex);
  AVBufferRef*& driver = drivers[api];
  if (driver == nullptr) {
    AvCheck(av_hwdevice_ctx_create(&driver, av_hwdevice_find_type_by_name(api.c_str()), nullptr, nullptr, 0),
            fmt::format("'device: {}' needs a graphics chip with its driver, and access to /dev/dri", api));
  }
  AVBufferRef* shared = av_buffer_ref(driver);
  if (shared == nullptr) throw std::bad_alloc();
  return shared;
}

class OnBoard final : public HardwareDecoding {
 public:
  explicit OnBoard(Device device) : device_(std::move(device)) {}

  Image Take(const AVFrame& frame, double pixelAspect) override {
    constexpr const char* kWhat = "cannot fetch a frame from the graphics chip";
    AvPointer<AVFrame> copy = AvOwn(av_frame_alloc());
    AvCheck(av_hwframe_transfer_data(copy.get(), &frame, 0), kWhat);
    AvCheck(av_frame_copy_props(copy.get(), &frame), kWhat);
    return rescaler_.Adopt(std::move(copy), pixelAspect, device_);
  }

 private:
  Device device_;
  Rescaler rescaler_;
};

}  // namespace

// VA-API speeds up FFmpeg's own decoders. Quick Sync has others in their place.
const AVCodec* OnBoardDecoder(const AVCodecParameters& parameters, const std::string& api) {
  if (api == "vaapi") return avcodec_find_decoder(parameters.codec_id);
  const char* codec = avcodec_get_name(parameters.codec_id);
  const AVCodec* decoder = avcodec_find_decoder_by_name(fmt::format("{}_{}", codec, api).c_str());
  if (decoder == nullptr) Fail(ErrorCode::Unsupported, "with 'device: {}', FFmpeg has no decoder for '{}'", api, codec);
  return decoder;
}

// FFmpeg then chooses the chip's format by itself, and decodes on the CPU what VA-API refuses.
std::unique_ptr<HardwareDecoding> AttachOnBoard(AVCodecContext& codec, const std::string& api, const Device& device) {
  codec.hw_device_ctx = ShareDriver(api);
  codec.thread_count = 1;
  return std::make_unique<OnBoard>(device);
}

}  // namespace MxBase
