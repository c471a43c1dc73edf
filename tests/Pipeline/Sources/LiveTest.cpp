// What an application does while a pipeline runs, and the queue behind a camera.
extern "C" {
#include <libavcodec/packet.h>
}

#include <gtest/gtest.h>

#include <future>
#include <random>
#include <semaphore>

#include "MxBase/MxBase.h"
#include "MxBase/Pipeline/Sources/PacketQueue.h"
#include "MxBase/Pipeline/Sources/Source.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

constexpr ImageDesc kPicture{{32, 16}, PixelFormat::I420};
constexpr const char* kPushing = "{sources: {app: {push: true}}, stages: [{type: decode}]}";

struct App {
  explicit App(const std::string& yaml, bool runUntilStopped = false)
      : pipeline(Pipeline::FromText(yaml, {.runUntilStopped = runUntilStopped})) {
    pipeline.OnResult([this](const Result& result) {
      results.push_back(result);
      arrived.release();
    });
  }
  ~App() { pipeline.Stop(); }

  void Start() {
    summary = std::async(std::launch::async, [this] { return pipeline.Run(); });
  }
  PushStatus Push(const std::string& source, const PushOptions& options = {}) {
    return pipeline.Push(source, Image::Borrow(pixels.data(), kPicture), options);
  }

  std::vector<uint8_t> pixels = std::vector<uint8_t>(32 * 16 * 3 / 2, 100);
  std::vector<Result> results;
  std::counting_semaphore<> arrived{0};
  Pipeline pipeline;
  std::future<Summary> summary;
};

TEST(Push, EachPictureGivesOneResultOrErrorInOrder) {
  App app(kPushing);
  app.Start();
  const std::string ppm = "P6 16 16 255\n" + std::string(16 * 16 * 3, 'x');
  for (int i = 0; i < 90; ++i) {
    const PushOptions options{100 + i * 0.5, std::to_string(i)};
    app.pixels[0] = static_cast<uint8_t>(i);
    const std::string bytes = i % 3 == 1 ? ppm : "no image";
    ASSERT_EQ(i % 3 == 0 ? app.Push("app", options)
                         : app.pipeline.PushEncoded("app", std::as_bytes(std::span(bytes)), options),
              PushStatus::Accepted);
  }
  app.pipeline.EndOfStream("app");
  EXPECT_EQ(app.summary.get().frames, 60);
  ASSERT_EQ(app.results.size(), 90U);
  for (int i = 0; i < 90; ++i) {
    const Result& result = app.results[i];
    EXPECT_EQ(result.tag, std::to_string(i));
    EXPECT_EQ(result.time, i * 0.5);
    ASSERT_EQ(result.error.has_value(), i % 3 == 2);
    EXPECT_TRUE(i % 3 != 0 || *result.picture.Planes()[0].Data<uint8_t>() == i) << "the pixels were not copied";
  }
  EXPECT_EQ(app.Push("app"), PushStatus::Closed);
}

TEST(Push, RefusesWhenFullAndAStopLosesNothing) {
  App app(kPushing);
  size_t accepted = 0;
  while (app.Push("app", {.wait = false}) == PushStatus::Accepted) ++accepted;
  EXPECT_EQ(accepted, 8U);
  auto blocked = std::async(std::launch::async, [&] { return app.Push("app"); });
  app.pipeline.Stop();
  EXPECT_EQ(blocked.get(), PushStatus::Closed);
  EXPECT_FALSE(app.pipeline.Run().interrupted);
  EXPECT_EQ(app.results.size(), accepted);
}

TEST(Push, AnOwnerSavesTheCopyAndIsLetGo) {
  App app(kPushing);
  const auto owner = std::make_shared<int>();
  app.Push("app", {.owner = owner});
  app.pipeline.EndOfStream("app");
  app.pipeline.Run();
  EXPECT_EQ(app.results.at(0).picture.Planes()[0].Data<uint8_t>(), app.pixels.data());
  EXPECT_GT(owner.use_count(), 1);
  app.results.clear();
  EXPECT_EQ(owner.use_count(), 1);
}

TEST(Push, ManyThreadsKeepTheirOwnOrder) {
  App app(kPushing);
  app.Start();
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (char name = 'a'; name < 'e'; ++name) {
      threads.emplace_back([&, name] {
        for (char i = 0; i < 100; ++i) app.Push("app", {.tag = {name, i}});
      });
    }
  }
  app.pipeline.EndOfStream("app");
  app.summary.get();
  std::map<char, int> next;
  for (const Result& result : app.results) ASSERT_EQ(result.tag[1], next[result.tag[0]]++);
  EXPECT_EQ(app.results.size(), 400U);
}

TEST(AddSource, SourcesComeAndGoAndANameCanReturn) {
  const Scratch scratch;
  App app("stages: [{type: write_jsonl, path: '{source}.jsonl'}]", true);
  app.Start();
  for (int round = 0; round < 50; ++round) {
    app.pipeline.AddSource("door", {{"push", true}});
    ASSERT_EQ(app.Push("door", {.tag = std::to_string(round)}), PushStatus::Accepted);
    if (round == 0) app.arrived.acquire();
    app.pipeline.RemoveSource("door");
  }
  scratch.WritePicture("still.png");
  app.pipeline.AddSource("still", {{"uri", "still.png"}});
  for (int i = 0; i < 50; ++i) app.arrived.acquire();
  app.pipeline.Stop();
  const Summary summary = app.summary.get();
  ASSERT_EQ(summary.sources.size(), 2U);
  EXPECT_EQ(summary.sources[0].frames, 50);
  EXPECT_EQ(std::ranges::count(scratch.Read("out/door.jsonl"), '\n'), 50);
  EXPECT_EQ(std::ranges::count(scratch.Read("out/still.jsonl"), '\n'), 1);
  EXPECT_ERROR(app.pipeline.AddSource("late", {{"push", true}}), InvalidArgument, "the run is over");
}

TEST(AddSource, NamesEachMistake) {
  App app(kPushing);
  EXPECT_ERROR(app.pipeline.AddSource("app", {{"push", true}}), InvalidArgument, "'app' already");
  EXPECT_ERROR(app.pipeline.AddSource("../up", {{"push", true}}), Config, "relative path");
  EXPECT_ERROR(app.pipeline.AddSource("door", {{"url", "rtsp://127.0.0.1:1"}}), Config, "did you mean 'uri'");
  EXPECT_ERROR(app.pipeline.AddSource("door", {{"uri", "rstp://127.0.0.1:1"}}), Config, "did you mean 'rtsp'");
  EXPECT_ERROR(app.pipeline.RemoveSource("door"), NotFound, "'door'");
  EXPECT_ERROR(app.pipeline.EndOfStream("ap"), NotFound, "did you mean 'app'");
}

TEST(Cameras, AreNamedAndShownWithoutTheirPasswords) {
  const auto pipeline = Pipeline::FromText(
      "stages: []", {.inputs = {"rtsp://a:secret@127.0.0.1:1/main", "rtsp://127.0.0.2/main?pwd=secret",
                                "http://127.0.0.3", "rtsp://127.0.0.4/u=a&password=secret"}});
  std::vector<std::string> names;
  for (const SourceSummary& source : pipeline.Sources()) names.push_back(source.name);
  EXPECT_EQ(names, (std::vector<std::string>{"127-0-0-1-1/main", "127-0-0-2/main", "127-0-0-3", "u-a-password----"}));
  EXPECT_EQ(pipeline.Explain().find("secret"), std::string::npos);
  for (const char* source : {"{uri: 'rtsp://127.0.0.1', password: a,secret}", "'admin:secret@127.0.0.1/main'",
                             "'ftp://a:secret@127.0.0.1'"}) {
    const auto build = [&] { Pipeline::FromText(std::string("{stages: [], sources: {door: ") + source + "}}"); };
    EXPECT_TRUE(ThrowsError(build, ErrorCode::Config, ""));
    EXPECT_FALSE(ThrowsError(build, ErrorCode::Config, "secret")) << source;
  }
}

TEST(Mosaic, FollowsTheClockWhileNoSourceDelivers) {
  App app("{sources: {app: {push: true}}, stages: [{type: mosaic, size: [128, 128], fps: 100}]}");
  app.Start();
  for (int i = 0; i < 3; ++i) app.arrived.acquire();
  app.pipeline.Stop();
  EXPECT_EQ(app.summary.get().frames, 0);
  EXPECT_EQ(app.results[2].source, "mosaic");
  EXPECT_EQ(app.results[2].frame, 2);
  EXPECT_EQ(app.results[2].size, (Size{128, 128}));
}

TEST(MaxFps, ALongSkipInAFileTakesManyTurns) {
  const Scratch scratch;
  std::string video = "YUV4MPEG2 W16 H16 F25:1 Cmono\n";
  for (int i = 0; i < 200; ++i) video += "FRAME\n" + std::string(16 * 16, 'x');
  scratch.Write("long.y4m", video);
  const Params keys{{"max_fps", 0.01}, {"loop", false}, {"time_zone", "UTC"}};
  const auto source = MakeSource({.uri = "long.y4m", .keys = keys}, Device::Current());
  EXPECT_EQ(source->Read().kind, Reading::Kind::Frame);
  EXPECT_EQ(source->Read().kind, Reading::Kind::Nothing);
}

// Whatever is dropped, a gap ends on a keyframe that knows its length, and the queue stays within its bounds.
TEST(PacketQueue, DropsOnlyUpToKeyframesAndCountsThem) {
  constexpr int kKeyEvery = 30;
  std::mt19937 random(11);
  PacketQueue queue;
  const auto at = [](int64_t tick) { return Delivery::Clock::time_point(std::chrono::milliseconds(tick)); };
  int64_t sent = 0;
  int64_t expected = 0;
  int gaps = 0;
  for (int round = 0; round < 400; ++round) {
    for (size_t burst = random() % (round % 20 == 0 ? 3000 : 20); burst > 0; --burst, ++sent) {
      if (sent % kKeyEvery == 0 && random() % 5 == 0) queue.Push({Delivery::Kind::Down});
      AvPointer<AVPacket> packet = AvOwn(av_packet_alloc());
      packet->pts = sent;
      packet->flags = sent % kKeyEvery == 0 ? AV_PKT_FLAG_KEY : 0;
      queue.Push({.packet = {.data = std::move(packet)}, .arrival = at(sent)});
    }
    const auto cutoff = at(random() % 2 == 0 ? sent - 10 : 0);
    if (random() % 8 == 0) queue.Shed(cutoff);
    for (size_t reads = random() % 30; reads > 0 && !queue.Empty(); --reads) {
      const Packet packet = std::move(queue.Pop(cutoff)->packet);
      if (!packet.data) continue;
      ASSERT_EQ(packet.data->pts, expected + packet.lostBefore);
      ASSERT_TRUE(packet.lostBefore == 0 || packet.IsKeyframe());
      ASSERT_LE(sent - packet.data->pts, int64_t{PacketQueue::kMostPackets} + kKeyEvery);
      ASSERT_TRUE(!packet.late || !queue.Empty());
      gaps += packet.lostBefore > 0 ? 1 : 0;
      expected = packet.data->pts + 1;
    }
  }
  EXPECT_GT(gaps, 10);
}

}  // namespace
}  // namespace MxBase
