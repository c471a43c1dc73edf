#include "MxBase/Media/Read/PacketTape.h"

#include <gmock/gmock.h>

extern "C" {
#include <libavcodec/avcodec.h>
}

#include <random>

namespace MxBase {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// A tick is a frame, and four make a second.
std::shared_ptr<const VideoTrack> NewTrack(AVCodecID codec = AV_CODEC_ID_VP9) {
  VideoTrack track{.parameters = AvOwn(avcodec_parameters_alloc()), .secondsPerTick = 0.25, .frameInterval = 0.25};
  track.parameters->codec_id = codec;
  return std::make_shared<VideoTrack>(std::move(track));
}

AvPointer<AVPacket> PacketOf(int64_t stamp, bool keyframe, std::string_view bytes = "picture") {
  AvPointer<AVPacket> packet = AvOwn(av_packet_alloc());
  AvCheck(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "cannot make a packet");
  std::ranges::copy(bytes, packet->data);
  packet->pts = stamp;
  packet->flags = keyframe ? AV_PKT_FLAG_KEY : 0;
  return packet;
}

// One connection's packets, with a keyframe each second.
void Record(PacketTape& tape, int packets) {
  const auto track = NewTrack();
  for (int i = 0; i < packets; ++i) tape.Add(track, *PacketOf(i, i % 4 == 0));
}

std::vector<TapedPacket> All(const PacketTape& tape) {
  return tape.Read(0, INT64_MAX);
}

std::vector<int64_t> IndicesOf(const std::vector<TapedPacket>& packets) {
  std::vector<int64_t> indices;
  for (const TapedPacket& packet : packets) indices.push_back(packet.index);
  return indices;
}

// From the first packet, since the tape's clock may start anywhere.
std::vector<double> TimesOn(const PacketTape& tape) {
  const std::vector<TapedPacket> packets = All(tape);
  std::vector<double> times;
  for (const TapedPacket& packet : packets) times.push_back(packet.time - packets.front().time);
  return times;
}

TEST(PacketTape, AClipStartsAtTheLastKeyframeThatIsEarlyEnough) {
  PacketTape tape;
  Record(tape, 14);
  const double start = All(tape).at(0).time;
  tape.Forget(start + 1.9, 14);
  EXPECT_THAT(IndicesOf(tape.Read(0, 7)), ElementsAre(4, 5, 6));
  tape.Forget(start + 2, 14);
  EXPECT_THAT(IndicesOf(All(tape)), ElementsAre(8, 9, 10, 11, 12, 13));
  EXPECT_THAT(tape.Read(0, 8), IsEmpty());
  EXPECT_THAT(tape.Read(12, 9), IsEmpty());
}

TEST(PacketTape, AKeyframeWithNoStampStaysBeforeTheFramesThatFollowIt) {
  PacketTape tape;
  const auto track = NewTrack();
  tape.Add(track, *PacketOf(AV_NOPTS_VALUE, true));
  for (const int stamp : {104, 102, 101, 103}) tape.Add(track, *PacketOf(stamp, false));
  EXPECT_THAT(TimesOn(tape), ElementsAre(0, 1, 0.5, 0.25, 0.75));
}

// How far the reader is ahead of the recorder must not change a clip.
TEST(PacketTape, ForgetsNothingForPacketsThatTheRecorderHasNotReached) {
  PacketTape tape;
  Record(tape, 14);
  tape.Forget(100, 8);
  EXPECT_EQ(All(tape).at(0).index, 4);
  tape.Forget(100, 2);
  EXPECT_EQ(All(tape).at(0).index, 4);
}

TEST(PacketTape, AClipNeverReachesBackAcrossAnOutage) {
  PacketTape tape;
  Record(tape, 6);
  tape.Cut();
  Record(tape, 3);
  tape.Forget(-100, 6);
  EXPECT_EQ(All(tape).size(), 9U) << "the recorder is still before the outage";
  tape.Forget(-100, 7);
  EXPECT_THAT(IndicesOf(All(tape)), ElementsAre(6, 7, 8));
}

TEST(PacketTape, ItsClockGoesOnWhenTimestampsStartOverOrAreMissing) {
  PacketTape tape;
  const auto track = NewTrack();
  tape.Add(track, *PacketOf(1000, true));
  tape.Add(track, *PacketOf(1004, false));
  tape.Add(track, *PacketOf(1002, true));
  tape.Add(track, *PacketOf(0, false));
  tape.Add(track, *PacketOf(AV_NOPTS_VALUE, false));
  tape.Add(NewTrack(), *PacketOf(5000, true));
  EXPECT_THAT(TimesOn(tape), ElementsAre(0, 1, 1.25, 1.5, 1.75, 2));
}

TEST(PacketTape, ReorderedFramesKeepTheTimesAtWhichTheyAreShown) {
  PacketTape tape;
  const auto track = NewTrack();
  TapeMark mark;
  for (const int64_t stamp : {40, 43, 41, 42}) mark = tape.Add(track, *PacketOf(stamp, stamp == 40));
  EXPECT_THAT(TimesOn(tape), ElementsAre(0, 0.75, 0.25, 0.5));

  const double start = All(tape).at(0).time;
  EXPECT_EQ(mark.packets, 4);
  EXPECT_EQ(mark.TimeOf(10.25), start + 0.25);
  EXPECT_EQ(mark.TimeOf(99), start + 0.75) << "no frame is later than the packets";
  EXPECT_EQ(mark.TimeOf(std::nullopt), start + 0.75);
}

TEST(PacketTape, Keeps64MiBAndTwiceThatForARecorderThatIsBehind) {
  PacketTape tape;
  const auto track = NewTrack();
  // Just under a MiB, which leaves room for the tape's own share. All packets share these bytes.
  const AvPointer<AVPacket> packet = PacketOf(0, true, std::string((1 << 20) - 1024, 'x'));
  for (; packet->pts < 200; ++packet->pts) tape.Add(track, *packet);
  EXPECT_EQ(All(tape).size(), 128U);
  tape.Forget(-100, 200);
  EXPECT_THAT(IndicesOf(tape.Read(0, 137)), ElementsAre(135, 136)) << "the last one, and 64 before it";
  EXPECT_EQ(static_cast<void*>(All(tape).at(0).data->data), packet->data);
}

TEST(PacketTape, ParameterSetsThatCameOnceOutliveTheirPacketButNotTheirStream) {
  using namespace std::string_literals;
  const std::string sequenceSet = "\0\0\1\x67\x42\xc0\x1e\xd9"s;
  const std::string pictureSet = "\0\0\1\x68\xce\x3c\x80"s;
  const std::string slice = "\0\0\1\x65\x88\x84\x21"s;
  PacketTape tape;
  const auto track = NewTrack(AV_CODEC_ID_H264);
  tape.Add(track, *PacketOf(0, true, sequenceSet + pictureSet + slice));
  tape.Add(track, *PacketOf(1, true, slice));
  tape.Add(NewTrack(AV_CODEC_ID_H264), *PacketOf(0, true, slice));
  tape.Forget(100, 2);
  const std::vector<TapedPacket> packets = All(tape);
  ASSERT_THAT(IndicesOf(packets), ElementsAre(1, 2));
  EXPECT_THAT(packets[0].parameterSets,
              testing::Pointee(testing::AllOf(testing::HasSubstr(sequenceSet), testing::HasSubstr(pictureSet),
                                              testing::Not(testing::HasSubstr(slice)))));
  EXPECT_FALSE(packets[1].parameterSets);
}

TEST(PacketTape, HoldsJustWhatAClipNeedsThroughAnyKeyframesAndOutages) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int64_t framesBefore = seed % 20;
    PacketTape tape;
    std::shared_ptr<const VideoTrack> track;
    std::vector<int64_t> keyframes;  // Of the present connection.
    int64_t stamp = 0;
    for (int64_t index = 0; index < 200; ++index) {
      if (!track || random() % 50 == 0) {
        tape.Cut();
        track = NewTrack();
        keyframes.clear();
        stamp = static_cast<int64_t>(random() % 1000);
      }
      const bool keyframe = keyframes.empty() || random() % 6 == 0;
      if (keyframe) keyframes.push_back(index);
      const TapeMark mark = tape.Add(track, *PacketOf(stamp++, keyframe));
      tape.Forget(mark.reached - 0.25 * static_cast<double>(framesBefore), mark.packets);

      const auto tooLate = std::ranges::upper_bound(keyframes, index - framesBefore);
      const int64_t first = tooLate == keyframes.begin() ? *tooLate : *std::prev(tooLate);
      const std::vector<TapedPacket> kept = All(tape);
      ASSERT_EQ(std::ssize(kept), index + 1 - first) << index;
      ASSERT_EQ(kept.front().index, first);
      ASSERT_TRUE(kept.front().keyframe);
      ASSERT_EQ(kept.back().time - kept.front().time, 0.25 * static_cast<double>(index - first));
    }
  }
}

}  // namespace
}  // namespace MxBase
