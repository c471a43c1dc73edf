#include "MxBase/Pipeline/Sources/Sleep/Sleeper.h"

#include <gmock/gmock.h>

extern "C" {
#include <libavcodec/packet.h>
}

#include <random>

#include "tests/Pipeline/Sources/Film.h"

namespace MxBase {
namespace {

using Passers = std::vector<Film::Passer>;

struct Coding {
  const char* name;
  const char* encoder;
  std::string options;
  int group;

  Film Shoot(int frames, const Passers& passers) const {
    return {encoder, options + ",g=" + std::to_string(group), frames, passers};
  }
};

void PrintTo(const Coding& coding, std::ostream* out) {
  *out << coding.name;
}

std::vector<Coding> Codings() {
  const std::string x264 = "preset=veryfast,sc_threshold=0,";
  const std::string x265 = "preset=ultrafast,x265-params=log-level=none:scenecut=0:pools=none:frame-threads=1";
  const std::string constant = ",bf=0,b=150k,maxrate=150k,bufsize=75k";
  return {{"H264", "libx264", x264 + "bf=0", 40},
          {"H264Constant", "libx264", x264 + "nal-hrd=cbr" + constant, 40},
          {"H264OpenGroups", "libx264", x264 + "x264-params=open-gop=1:b-adapt=0", 30},
          {"H264ShortGroups", "libx264", x264 + "bf=2", 4},
          {"H265OpenGroups", "libx265", x265, 32},
          {"H265Constant", "libx265", x265 + ":strict-cbr=1" + constant, 40}};
}

struct Seen {
  int64_t number = 0;
  double time = 0;
  bool asleep = false;
  size_t pixels = 0;
  /// How many packets had been sent.
  int64_t sent = 0;

  bool operator==(const Seen&) const = default;
};

size_t HashOf(const Image& picture) {
  const Tensor& luma = picture.Planes()[0];
  std::string bytes;
  for (int y = 0; y < Film::kSize.height; ++y)
    bytes.append(reinterpret_cast<const char*>(luma.Data<uint8_t>() + y * luma.ByteStrides()[0]), Film::kSize.width);
  return std::hash<std::string>()(bytes);
}

// Plays a tracker that sees every passer.
struct Player {
  std::vector<Seen> Play(std::vector<Packet> packets) const {
    Sleeper sleeper({Device::Default(), maxFps, false, {.threads = std::max(threads, 1), .mayDelay = threads > 0}},
                    terms);
    std::vector<Seen> seen;
    packets.emplace_back();
    int64_t sent = 0;
    for (Packet& packet : packets) {
      sleeper.Send(std::move(packet));
      ++sent;
      for (std::optional<NumberedFrame> got; (got = sleeper.Receive()) || sleeper.HasBacklog();) {
        if (!got) continue;
        Frame frame;
        frame.size = Film::kSize;
        if (!got->preview) frame.frame = got->number;
        const auto isIn = [&](const Film::Passer& passer) {
          return passer.IsIn(std::lround(got->decoded.seconds.value_or(0) * Film::kRate));
        };
        if (!got->asleep && std::ranges::any_of(passers, isIn))
          frame.attachments.Edit<KeepAwake>().places = {BoxAround(Film::kSize)};
        sleeper.Hear(frame);
        if (!got->preview)
          seen.push_back({got->number, got->tick.time, got->asleep, HashOf(got->decoded.picture), sent});
      }
    }
    EXPECT_TRUE(damaged ||
                sleeper.Reader().DamageCount() + sleeper.Reader().Smeared() + sleeper.Reader().Dropped() == 0);
    return seen;
  }

  // Gives what it saw, once that has proved to be the same as without sleep.
  std::vector<Seen> PlayBothWays(const std::function<std::vector<Packet>()>& packets) const {
    Player awake = *this;
    awake.terms.reset();
    const std::vector<Seen> expected = awake.Play(packets());
    std::vector<Seen> seen = Play(packets());
    EXPECT_EQ(seen.size(), expected.size());

    for (size_t i = 0; i < std::min(seen.size(), expected.size()); ++i) {
      EXPECT_EQ(seen[i].number, expected[i].number);
      EXPECT_DOUBLE_EQ(seen[i].time, expected[i].time);
      const bool isOwnPicture = !seen[i].asleep && !damaged && (maxFps == 0 || i == 0);
      EXPECT_TRUE(!isOwnPicture || seen[i].pixels == expected[i].pixels) << "frame " << seen[i].number;
    }
    return seen;
  }

  Passers passers;
  double maxFps = 0;
  /// 0 for a live source.
  int threads = 0;
  bool damaged = false;
  std::optional<SleepTerms> terms = SleepTerms{16};
};

void ExpectAwakeFor(const Passers& passers, const std::vector<Seen>& seen) {
  for (const Seen& frame : seen) {
    for (const Film::Passer& passer : passers) EXPECT_FALSE(passer.IsIn(frame.number) && frame.asleep) << frame.number;
  }
}

int64_t CountAsleep(const std::vector<Seen>& seen) {
  return std::ranges::count(seen, true, &Seen::asleep);
}

using SleeperTest = testing::TestWithParam<Coding>;

// The promise of docs/sleep.md.
TEST_P(SleeperTest, WakesInTimeForTheBriefestAndTheSmallest) {
  constexpr int kBriefest = 3 * Film::kRate / 2;
  const int group = GetParam().group;
  std::mt19937 random(group);
  const auto any = [&](int count) { return static_cast<int>(random() % count); };
  const int span = std::max(group, 2 * kBriefest) / group * group;
  const Passers passers{{2 * span + 1 + any(span - kBriefest), kBriefest, Film::kSize.width / 20},
                        {5 * span - any(5), std::max(group, Film::kRate + 2), Film::kSize.width / 60, {301, 99}, 0}};
  const Film film = GetParam().Shoot(8 * span + 5, passers);
  const std::vector<Seen> seen = Player{passers}.PlayBothWays([&] { return film.Packets(); });
  ExpectAwakeFor(passers, seen);
  EXPECT_GT(CountAsleep(seen), span);
  for (const Seen& frame : seen) EXPECT_LE(frame.sent - frame.number, std::max(group, Film::kRate + group) + 6);

  const auto asFile = [&](int threads) {
    std::vector<Seen> frames = Player{passers, 0, threads}.Play(film.Packets());
    for (Seen& frame : frames) frame.sent = 0;
    return frames;
  };
  EXPECT_TRUE(asFile(1) == asFile(16));

  for (const double maxFps : {0.7, 3.0}) {
    const std::vector<Seen> sparse = Player{passers, maxFps}.PlayBothWays([&] { return film.Packets(); });
    ExpectAwakeFor(passers, sparse);
    EXPECT_TRUE(maxFps < 1 || CountAsleep(sparse) > 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Codings, SleeperTest, testing::ValuesIn(Codings()), testing::PrintToStringParamName());

TEST(Sleeper, NumbersFramesAsEverThroughJumpsLossesAndNewConnections) {
  const Film film = Coding{"", "libx264", "preset=ultrafast,sc_threshold=0", 15}.Shoot(105, {});
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const auto troubled = [&] {
      std::mt19937 random(seed);
      std::vector<Packet> packets = film.Packets();
      const size_t at = 40 + random() % 40;
      const size_t keyframe = (at / 15 + 1) * 15;
      if (seed % 4 < 2) {
        for (size_t i = at; i < packets.size(); ++i)
          packets[i].data->dts = packets[i].data->pts += seed % 4 == 0 ? -35 : 500;
      } else if (seed % 4 == 2) {
        packets[keyframe].lostBefore = static_cast<int64_t>(keyframe - at);
        packets.erase(packets.begin() + static_cast<ptrdiff_t>(at), packets.begin() + static_cast<ptrdiff_t>(keyframe));
      } else {
        packets.resize(at);
        packets.emplace_back();
        std::ranges::move(film.Packets(), std::back_inserter(packets));
      }
      return packets;
    };
    EXPECT_GT(CountAsleep(Player{.damaged = true}.PlayBothWays(troubled)), 14);
  }
}

TEST(Sleeper, WakesForALostKeyframeAndForNewParameters) {
  const Coding coding{"", "libx264", "preset=ultrafast,sc_threshold=0", 15};
  const Film film = coding.Shoot(90, {});
  const auto lacking = [&] {
    std::vector<Packet> packets = film.Packets();
    packets.erase(packets.begin() + 60);
    return packets;
  };
  EXPECT_EQ(Player{.damaged = true}.PlayBothWays(lacking).size(), 75);

  // The first part has its parameter sets only in its track.
  const Film first = Coding{"", "libx264", coding.options + ",flags=+global_header", 15}.Shoot(60, {});
  const Film second = Coding{"", "libx264", "preset=veryfast,bf=0,sc_threshold=0", 15}.Shoot(30, {{0, 5}});
  const auto joined = [&] {
    std::vector<Packet> packets = first.Packets();
    for (Packet& packet : second.Packets()) {
      packet.data->dts = packet.data->pts += 60;
      packets.push_back({packets[0].track, std::move(packet.data)});
    }
    return packets;
  };
  EXPECT_GT(CountAsleep(Player{}.PlayBothWays(joined)), 14);
}

TEST(Sleeper, StaysAwakeWithKeyframesTooFarApartAndWithOtherCodecs) {
  for (const Coding& coding :
       {Coding{"", "libx264", "preset=ultrafast,sc_threshold=0", 210}, Coding{"", "mpeg4", "b=1M", 20}}) {
    const Film film = coding.Shoot(3 * coding.group + 1, {});
    const std::vector<Seen> seen = Player{}.PlayBothWays([&] { return film.Packets(); });
    EXPECT_EQ(CountAsleep(seen), 0);
    EXPECT_EQ(seen.at(2 * coding.group - 1).sent, 2 * coding.group);
  }
}

TEST(Hearsay, WatchesNearTheFiguresOfTheUprightPicture) {
  Frame frame;
  frame.frame = 5;
  frame.size = {100, 200};
  frame.attachments.Edit<Outlines>().ofStages = {
      std::make_shared<std::vector<Outline>>(std::vector<Outline>{{"door", {{10, 20}, {20, 40}}}})};
  frame.attachments.Edit<KeepAwake>().places = {{80, 150, 90, 190}};
  Hearsay hearsay(true);
  hearsay.Note(frame);
  EXPECT_FALSE(hearsay.AskedSince(0));
  frame.attachments.Edit<KeepAwake>().places = {{50, 50, 60, 80}};
  hearsay.Note(frame);
  EXPECT_TRUE(hearsay.AskedSince(5));
  EXPECT_FALSE(hearsay.AskedSince(6));

  const auto expectCenter = [&](Orientation orientation, float x, float y) {
    EXPECT_LT(Distance(hearsay.InterestIn(orientation).watched.Center(), {x, y}), 1e-5) << orientation.degrees;
  };
  expectCenter({}, 0.15F, 0.15F);
  expectCenter({false, 90}, 0.15F, 0.85F);  // Turning clockwise takes the bottom left to the top left.
  expectCenter({true, 90}, 0.85F, 0.85F);
  expectCenter({false, 270}, 0.85F, 0.15F);
}

}  // namespace
}  // namespace MxBase
