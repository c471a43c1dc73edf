#include "MxBase/Pipeline/Sources/Sources.h"

#include <algorithm>

#include "MxBase/Core/Log.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/Sources/PushQueue.h"
#include "MxBase/Pipeline/Sources/SourceKeys.h"

namespace MxBase {

std::unique_ptr<Source> MakeSource(const SourceSpec& spec, const Device& device) {
  if (spec.kind == SourceSpec::Kind::Images) return MakeImageFiles(spec);
  if (spec.kind == SourceSpec::Kind::Pushed) return std::make_unique<PushSource>(spec.pushed);
  if (spec.kind == SourceSpec::Kind::Custom) return MakeCustomSource(spec, device);
  if (spec.kind == SourceSpec::Kind::Replay) return MakeReplay(spec);
  return spec.live ? MakeLiveSource(spec, device) : MakeVideoFile(spec, device);
}

SourceSummary SummaryOf(const SourceSpec& spec, SourceSummary::Status status) {
  return {.name = spec.name, .uri = WithoutPasswords(spec.uri), .status = status, .live = spec.live};
}

void ChooseDecodeThreads(SourceSpec& spec, size_t sources, int workers) {
  // At such rates it saves more to leave out the packets up to the next keyframe, which frame threads rule out.
  constexpr double kSparseFps = 2;
  const bool sparse = spec.keys.Has("max_fps") && spec.keys.Number("max_fps") <= kSparseFps;
  // Frame threads read ahead, which would delay a live source and move the end of a clip.
  if (spec.kind != SourceSpec::Kind::Video || spec.live || !spec.tapes.empty() || sparse) return;
  if (spec.keys.Has("decode_threads")) return;
  spec.keys.Set("decode_threads", std::clamp(workers / static_cast<int>(sources), 1, kMostDecodeThreads));
}

Sleeper ReaderFor(const SourceSpec& spec, const Device& device) {
  const Params& keys = spec.keys;
  const auto isSet = [&](const char* flag) { return keys.Has(flag) && keys.Flag(flag); };
  const int threads = keys.Has("decode_threads") ? static_cast<int>(keys.Int("decode_threads")) : 1;
  Log(LogLevel::Debug, "{}: decoding with {} thread(s)", spec.name, threads);
  FrameReader reader{device,
                     keys.Has("max_fps") ? keys.Number("max_fps") : 0,
                     isSet("skip_unreferenced"),
                     {.skipLoopFilter = isSet("skip_loop_filter"),
                      .threads = threads,
                      .mayDelay = !spec.live,
                      .hardware = keys.Has("device") ? keys.Text("device") : ""}};
  return {std::move(reader), spec.sleep};
}

Packet Taped(Packet packet, const SourceSpec& spec) {
  for (const auto& [stage, tape] : spec.tapes) packet.receipt.mark = tape->Add(packet.track, *packet.data);
  return packet;
}

Reading ReadingOf(const NumberedFrame& numbered) {
  Frame frame;
  if (!numbered.preview) frame.frame = numbered.number;
  frame.asleep = numbered.asleep;
  frame.time = numbered.tick.time;
  frame.afterDiscontinuity = numbered.tick.jumped;
  frame.interval = numbered.interval;
  const TapeMark& mark = numbered.receipt.mark;
  frame.attachments.Edit<TapePlace>() = {mark.packets, mark.TimeOf(numbered.decoded.seconds)};
  frame.picture = numbered.decoded.picture;
  if (numbered.decoded.orientation != Orientation{}) {
    frame.attachments.Edit<PendingDecode>().finish = [decoded = numbered.decoded](Stream& stream) {
      return Upright(decoded.picture, decoded.orientation, stream);
    };
  }
  return {numbered.preview ? Reading::Kind::Preview : Reading::Kind::Frame, std::move(frame)};
}

}  // namespace MxBase
