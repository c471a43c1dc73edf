#include "MxBase/Pipeline/Sources/Sources.h"

#include "MxBase/Core/Url.h"
#include "MxBase/Pipeline/PictureOps.h"

namespace MxBase {

std::unique_ptr<Source> MakeSource(const SourceSpec& spec, const Device& device) {
  if (spec.kind == SourceSpec::Kind::Images) return MakeImageFiles(spec);
  if (spec.kind == SourceSpec::Kind::Pushed) return MakePushSource(spec);
  if (spec.kind == SourceSpec::Kind::Replay) return MakeReplay(spec);
  return spec.live ? MakeLiveSource(spec, device) : MakeVideoFile(spec, device);
}

SourceSummary SummaryOf(const SourceSpec& spec, SourceSummary::Status status) {
  return {.name = spec.name, .uri = WithoutPasswords(spec.uri), .status = status, .live = spec.live};
}

FrameReader ReaderFor(const SourceSpec& spec, const Device& device) {
  return {device, spec.keys.Has("max_fps") ? spec.keys.Number("max_fps") : 0};
}

Packet Taped(Packet packet, const SourceSpec& spec) {
  for (const auto& [stage, tape] : spec.tapes) packet.mark = tape->Add(packet.track, *packet.data);
  return packet;
}

Frame FrameOf(const NumberedFrame& numbered) {
  Frame frame;
  frame.frame = numbered.number;
  frame.time = numbered.tick.time;
  frame.afterDiscontinuity = numbered.tick.jumped;
  frame.interval = numbered.interval;
  frame.tapePackets = numbered.mark.packets;
  frame.tapeTime = numbered.mark.TimeOf(numbered.decoded.seconds);
  frame.picture = numbered.decoded.picture;
  if (numbered.decoded.orientation != Orientation{}) {
    frame.finishDecoding = [decoded = numbered.decoded](Stream& stream) {
      return Upright(decoded.picture, decoded.orientation, stream);
    };
  }
  return frame;
}

}  // namespace MxBase
