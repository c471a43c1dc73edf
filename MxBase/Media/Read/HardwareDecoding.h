#pragma once

#include <memory>

#include "MxBase/Media/Ffmpeg.h"
#include "MxBase/Runtime/Image.h"

struct AVCodec;

namespace MxBase {

/// A GPU's part in one decoder. Not thread-safe.
class HardwareDecoding {
 public:
  virtual ~HardwareDecoding() = default;

  /// Copies a frame of the GPU into the device's own memory, and waits for that. The decoder has few surfaces, so the
  /// frame should be let go at once.
  virtual Image Take(const AVFrame& frame, double pixelAspect) = 0;
};

/// Call it before opening the codec, which the result must outlive. Null if the GPU cannot decode that stream. Even if
/// it is not, FFmpeg gives frames of the host for parts of the stream that the GPU refuses.
std::unique_ptr<HardwareDecoding> AttachNvdec(AVCodecContext& codec, const Device& gpu);

/// For `api`, "vaapi" or "qsv", whose frames are copied to the host. Both throw if it is not to be had.
const AVCodec* OnBoardDecoder(const AVCodecParameters& parameters, const std::string& api);
std::unique_ptr<HardwareDecoding> AttachOnBoard(AVCodecContext& codec, const std::string& api, const Device& device);

}  // namespace MxBase
