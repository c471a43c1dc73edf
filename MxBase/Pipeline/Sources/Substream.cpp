#include "MxBase/Pipeline/Sources/Substream.h"

extern "C" {
#include <libavcodec/packet.h>
#include <libavutil/avutil.h>
}

#include <limits>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"

namespace MxBase {

SourceSpec SubstreamOf(const SourceSpec& camera) {
  if (camera.kind != SourceSpec::Kind::Camera || !Url::Is(camera.uri))
    Fail(ErrorCode::InvalidArgument, "'substream' is for a camera whose 'uri' is a URL");
  const std::string typed(Trim(camera.keys.Text("substream")));
  if (!Url::Is(typed)) Fail(ErrorCode::InvalidArgument, "'substream' must be a whole URL, such as rtsp://camera/sub");
  const Url main = Url::Parse(camera.uri);
  Url url = Url::Parse(typed);
  if (url.username.empty() && url.password.empty() && url.host == main.host) {
    url.username = main.username;
    url.password = main.password;
  }
  SourceSpec substream = camera;
  substream.uri = url.ToString();
  substream.tapes.clear();
  return substream;
}

void MainStream::Note(const Delivery& delivery) {
  const bool up = delivery.kind == Delivery::Kind::Packet;
  const std::string why = up ? "" : delivery.reason.empty() ? "it has ended" : delivery.reason;
  {
    const std::scoped_lock lock(mutex_);
    mark_ = delivery.packet.receipt.mark;
    arrival_ = delivery.arrival;
    if (std::exchange(whyDown_, why) == why) return;
  }
  if (up) {
    Log(LogLevel::Info, "{}: the main stream is up", source_);
  } else {
    Log(LogLevel::Warning, "{}: the main stream is down, so events get no clips: {}", source_, why);
  }
}

TapeMark MainStream::MarkOf(const Delivery& delivery) const {
  const std::scoped_lock lock(mutex_);
  if (mark_.packets == 0) return {};
  const double now = mark_.reached + ToSeconds(delivery.arrival - arrival_);
  const AVPacket& data = *delivery.packet.data;
  const int64_t ticks = data.pts != AV_NOPTS_VALUE ? data.pts : data.dts;
  // With no stamp, an endless offset puts each frame at `now`.
  const double offset = ticks != AV_NOPTS_VALUE
                            ? now - static_cast<double>(ticks) * delivery.packet.track->secondsPerTick
                            : std::numeric_limits<double>::infinity();
  return {mark_.packets, now, offset};
}

}  // namespace MxBase
