// Stages, sources and pipelines of an application's, made with the public API alone.
#include <gmock/gmock.h>

#include <future>

#include "MxBase/MxBase.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

struct Hooks {
  std::function<void(const Contents&, Contract&)> bind = [](const Contents&, Contract&) {};
  std::function<void(const Notice&, StageContext&)> on = [](const Notice&, StageContext&) {};
  std::function<void(Frame&, StageContext&)> process = [](Frame&, StageContext&) {};
};

class Hooked final : public Stage {
 public:
  explicit Hooked(Hooks hooks) : hooks_(std::move(hooks)) {}
  void Bind(const Contents& before, Contract& contract) override { hooks_.bind(before, contract); }
  void On(const Notice& notice, StageContext& context) override { hooks_.on(notice, context); }
  void Process(Frame& frame, StageContext& context) override { hooks_.process(frame, context); }

 private:
  Hooks hooks_;
};

StageType TypeWith(const std::string& name, const Hooks& hooks, Traits traits = {Traits::Order::PerSource}) {
  return {{name}, traits, [hooks](const StageSetup&) { return std::make_unique<Hooked>(hooks); }};
}

class StageApi : public testing::Test {
 protected:
  // At 10 frames a second, one person walks across for 2 s. Another stands from 6 s to the end at 8 s.
  StageApi() {
    std::string rows;
    for (int frame = 1; frame <= 80; ++frame) {
      const int x = frame <= 20 ? 20 * frame : 100;
      if (frame <= 20 || frame > 60) rows += std::to_string(frame) + ",-1," + std::to_string(x) + ",100,60,120,0.9\n";
    }
    scratch_.Write("walk.txt", rows);
    scratch_.WritePicture("a.png");
  }

  static PipelineBuilder Walks(const Texts& sources = {"a"}) {
    PipelineBuilder builder;
    for (const std::string& name : sources)
      builder.AddSource(name, {{"detections", "walk.txt"}, {"size", {640, 360}}, {"fps", 10}});
    return builder;
  }

  static PipelineBuilder Picture() { return PipelineBuilder().AddSource("a", {{"uri", "a.png"}}); }

  const Params line_{{"from", {0.4, 0}}, {"to", {0.4, 1}}};
  Scratch scratch_;
};

TEST_F(StageApi, NoticesComeInTheirPlaceAndEachTrackEndsOnce) {
  Texts heard;
  Hooks hooks;
  hooks.bind = [](const Contents&, Contract& contract) { contract.timerSeconds = 3.5; };
  hooks.on = [&](const Notice& notice, StageContext& context) {
    if (notice.kind == Notice::SourceStart) heard.emplace_back("start");
    if (notice.kind == Notice::TrackEnd) heard.push_back("track " + std::to_string(notice.track));
    if (notice.kind == Notice::Timer) heard.push_back("timer " + std::to_string(context.GetFrame().frame.value()));
    if (notice.kind == Notice::SourceEnd) context.Raise("over");
  };
  Pipeline pipeline = Walks().AddStage("track").AddStage("mine").Build({.stageTypes = {TypeWith("mine", hooks)}});
  Texts events;
  pipeline.OnResult([&](const Result& result) {
    for (const ResultEvent& event : result.events) events.push_back(event.type);
  });
  EXPECT_FALSE(pipeline.Run().failed);
  EXPECT_THAT(heard, ElementsAre("start", "track 1", "timer 35", "timer 70", "track 2"));
  EXPECT_THAT(events, ElementsAre("over"));
}

TEST_F(StageApi, EachSourceMustMeetAStagesNeeds) {
  const auto build = [&](const Texts& counted) {
    Params line = line_;
    line.Set("sources", counted);
    return Walks({"a", "b"}).AddStage("track", {{"sources", "a"}}).AddStage("count_line", line).Build();
  };
  EXPECT_ERROR(build({"a", "b"}), Config, "put a 'track' stage before it (for 'b')");
  EXPECT_EQ(build({"a"}).Run().sources.at(0).lines.at("count_line").out, 1);

  Pipeline open =
      PipelineBuilder().AddStage("track", {{"sources", "a"}}).AddStage("write_mot").Build({.runUntilStopped = true});
  open.AddSource("a", {{"push", true}});
  EXPECT_ERROR(open.AddSource("b", {{"push", true}}), Config, "(for 'b')");
}

TEST_F(StageApi, AnApplicationsTrackerServesTheBuiltInCounters) {
  Hooks hooks;
  hooks.process = [](Frame& frame, StageContext&) {
    for (Object& object : frame.objects) object.track = frame.time < 4 ? 1 : 2;
  };
  const PipelineOptions options{.stageTypes = {TypeWith("mine", hooks, {.givesTracks = true})}};
  const Summary summary = Walks().AddStage("mine").AddStage("count_line", line_).Build(options).Run();
  EXPECT_EQ(summary.sources.at(0).lines.at("count_line").out, 1);
}

TEST_F(StageApi, AnApplicationsOutputMustNotShowWhatIsHidden) {
  const PipelineOptions options{
      .stages = {{.name = "find", .make = [](const Params&) { return [](Result&, StageCall&) {}; }}},
      .stageTypes = {TypeWith("show", {}, {.showsPixels = true})}};
  const auto build = [&](const Params& keys) {
    return Picture().AddStage("find").AddStage("show", keys).AddStage("redact").Build(options);
  };
  EXPECT_ERROR(build({}), Config, "'show' would show what 'redact' hides");
  EXPECT_NO_THROW(build({{"unredacted", true}}));
}

struct Sum {
  int value = 0;
  void Join(const Sum& other) { value += other.value; }
};

TEST_F(StageApi, OnlyAttachmentsThatCanJoinComeFromOtherBranches) {
  const auto attach = [](const std::string& name, int value) {
    return TypeWith(name, {.process = [=](Frame& frame, StageContext&) {
                      frame.attachments.Edit<Sum>().value += value;
                      frame.attachments.Edit<std::string>() += name;
                      if (value == 2) frame.attachments.Edit<double>() = 1;
                    }});
  };
  Attachments joined;
  const StageType look =
      TypeWith("look", {.process = [&](Frame& frame, StageContext&) { joined = frame.attachments; }});
  Picture()
      .AddStage("left")
      .AddStage("right", {{"input", "decode"}})
      .AddStage("look", {{"input", Texts{"left", "right"}}})
      .Build({.stageTypes = {attach("left", 1), attach("right", 2), look}})
      .Run();
  EXPECT_EQ(joined.Get<Sum>().value, 3);
  EXPECT_EQ(joined.Get<std::string>(), "left");
  EXPECT_EQ(joined.Find<double>(), nullptr);
}

TEST_F(StageApi, AStageSeesTensorsAndWhereTheSourceLiesInThem) {
  Frame seen;
  Picture()
      .AddStage("op", {{"op", "resize"}, {"width", 10}, {"height", 10}})
      .AddStage("preprocess", {{"size", {40, 40}}})
      .AddStage("mine")
      .Build({.stageTypes = {TypeWith("mine", {.process = [&](Frame& frame, StageContext&) { seen = frame; }})}})
      .Run();
  EXPECT_EQ(seen.tensors.at(0).GetShape(), Shape({3, 40, 40}));
  EXPECT_NEAR(seen.toPicture.X(seen.size.width, 0), 10, 1e-9);
  EXPECT_NEAR(seen.toTensor.X(seen.size.width, 0), 40, 1e-9);
}

TEST_F(StageApi, AnUnorderedStageHasNoStateForASource) {
  const StageType type = TypeWith("mine", {.process = [](Frame&, StageContext& c) { ++c.SourceState<int>(); }}, {});
  EXPECT_THAT(Picture().AddStage("mine").Build({.stageTypes = {type}}).Run().sources.at(0).error,
              HasSubstr("only an ordered stage"));
}

TEST_F(StageApi, MisuseGivesAMessage) {
  const auto run = [](const StageType& type) {
    return Picture().AddStage("mine").AddStage("draw").Build({.stageTypes = {type}}).Run().sources.at(0).error;
  };
  EXPECT_THAT(run(TypeWith("mine", {.process = [](Frame&, StageContext& c) { c.SkipStages(1); }})),
              HasSubstr("its own later parts"));
  EXPECT_THAT(run(TypeWith("mine", {.process = [](Frame&, StageContext& c) { c.Emit({}); }})),
              HasSubstr("makesSource"));
  EXPECT_ERROR(run(TypeWith("mine", {.bind = [](const Contents&, Contract& c) { c.timerSeconds = 1; }}, {})), Config,
               "needs an order");
  EXPECT_ERROR(run({{"mine"}, {}, [](const StageSetup&) { return nullptr; }}), Config, "made no stage");
  const auto inParts = [](const StageSetup&) {
    std::vector<StagePart> parts;
    parts.push_back({"part", {}, std::make_unique<Hooked>(Hooks())});
    return parts;
  };
  EXPECT_ERROR(run({.schema = {"mine"}, .traits = {.needsTracks = true}, .expand = inParts}), Config, "follows tracks");
}

TEST_F(StageApi, ANoticeThatFailsCostsNoOther) {
  bool ended = false;
  const auto on = [&](const Notice& notice, StageContext&) {
    if (notice.kind == Notice::TrackEnd) throw std::runtime_error("no");
    ended |= notice.kind == Notice::SourceEnd;
  };
  EXPECT_TRUE(
      Walks().AddStage("track").AddStage("mine").Build({.stageTypes = {TypeWith("mine", {.on = on})}}).Run().failed);
  EXPECT_TRUE(ended);
}

TEST_F(StageApi, AnyStageThatHidesPixelsMarksTheFrameForClips) {
  std::vector<bool> marked;
  const StageType look = TypeWith("look", {.process = [&](Frame& frame, StageContext&) {
                                    marked.push_back(frame.attachments.Find<Redacted>() != nullptr);
                                  }});
  Picture()
      .AddStage("look")
      .AddStage("hide")
      .AddStage("look")
      .Build({.stageTypes = {look, TypeWith("hide", {}, {.hidesPixels = true})}})
      .Run();
  EXPECT_THAT(marked, ElementsAre(false, true));
}

class WriteWeights final : public Stage {
 public:
  explicit WriteWeights(const StageSetup& setup) : output_(setup) {
    setup.ForEachEntry("weights", [&](const std::string& name, const Value& weight) {
      if (name == "no") throw Error(ErrorCode::InvalidArgument, "not that one");
      text_ += name + "=" + weight.ToString() + " ";
    });
  }
  void Process(Frame& /*frame*/, StageContext& context) override { output_.Write(text_, context); }

 private:
  TextOutput output_;
  std::string text_;
};

TEST_F(StageApi, MapsKeepTheirOrderAndOutputsTheRules) {
  const Param weights = Param("weights", Param::Type::Number, "").Range(0, 9).ByName();
  const auto build = [&](const std::string& keys) {
    const StageType type = TextOutput::Declare({{"mine", "", {weights}}, {}, &Create<WriteWeights>}, "{source}.txt");
    return Pipeline::FromText("sources: [a.png]\nstages:\n  - {type: mine, " + keys + "}", {.stageTypes = {type}});
  };
  build("weights: {z: 1, a: 2.5}").Run();
  EXPECT_EQ(scratch_.Read("out/a.txt"), "z=1 a=2.5 ");
  EXPECT_ERROR(build("weights: {z: 1,\n a: 10}"), Config, "<text>:4:2: 'a' must be a number from 0 to 9");
  EXPECT_ERROR(build("weights: {z: 1,\n no: 1}"), Config, "<text>:4:2: not that one");
  EXPECT_ERROR(build("weights: 1"), Config, "must be a map");
  EXPECT_ERROR(build("path: ../a.png").Run(), Config, "would overwrite an input");
}

TEST_F(StageApi, TheBuilderTakesPointsMapsAndTextAsTheyAre) {
  const Value::Numbers left{0, 0, 0.3, 0, 0.3, 1, 0, 1};
  Pipeline pipeline =
      Walks().AddStage("track").AddStage("zone", {{"zones", Params{{"${A}: {b", left}}}}).AddStage("write_mot").Build();
  EXPECT_EQ(pipeline.Run().sources.at(0).zones.at("${A}: {b").entered, 2);
  EXPECT_ERROR(Walks().AddStage("track", {{"max_agee", 1}}).Build(), Config, "stage 1 (track): unknown track key");
  EXPECT_ERROR(Walks().AddStage("filter", {{"inside", {0, 0, 1, 0, 1, 1, 1}}}).Build(), Config, "[x, y] points");
  EXPECT_ERROR(Walks({"a", "a"}), InvalidArgument, "already");
}

TEST_F(StageApi, ASourceOfOnesOwnEndsFailsAndStops) {
  RegisterSource({"own", [png = scratch_.Read("a.png")](const std::string& uri, PictureSink& sink, const auto& stop) {
                    for (int i = 0; uri == "own://endless" ? !stop.stop_requested() : i < 20; ++i)
                      sink.PushEncoded(std::as_bytes(std::span(png)), {.time = i});
                    if (uri == "own://broken") throw std::runtime_error("the cable is out");
                  }});
  const auto open = [](const char* uri) { return PipelineBuilder().AddSource("a", {{"uri", uri}}).Build(); };
  const Summary whole = open("own://good").Run();
  EXPECT_EQ(whole.frames, 20);
  EXPECT_FALSE(whole.failed);
  const Summary broken = open("own://broken").Run();
  EXPECT_EQ(broken.frames, 20);
  EXPECT_THAT(broken.sources.at(0).error, HasSubstr("the cable is out"));

  std::vector<double> intervals;
  const auto alarm = [&](Frame& frame, StageContext& context) {
    intervals.push_back(frame.interval);
    if (intervals.size() == 5) context.Raise("alarm");
  };
  PipelineBuilder()
      .AddSource("a", {{"uri", "own://good"}, {"max_fps", 0.5}})
      .AddStage("mine")
      .AddStage("record_clips")
      .Build({.stageTypes = {TypeWith("mine", {.process = alarm})}})
      .Run();
  EXPECT_THAT(intervals, testing::AllOf(testing::SizeIs(testing::AnyOf(10, 11)), testing::Each(2)));
  EXPECT_THAT(scratch_.FilesUnder("out"), testing::Contains(testing::EndsWith(".mp4")));
  EXPECT_ERROR(PipelineBuilder().AddSource("a", {{"uri", "own://good"}, {"loop", true}}).Build(), Config,
               "takes no 'loop'");

  Pipeline endless = open("own://endless");
  endless.OnResult([&](const Result& result) {
    if (result.frame == 30) endless.Stop();
  });
  EXPECT_GT(endless.Run().frames, 30);
  EXPECT_ERROR(RegisterSource({"rtsp", [](auto&&...) {}}), InvalidArgument, "MxBase's own");
}

TEST_F(StageApi, OnASeparateDeviceTheHostWaitsOnlyWhereItReads) {
  std::promise<void> secondCalled;
  std::array<const Stream*, 2> streams{};
  std::atomic<bool> done = false;
  const auto queue = [&](Frame&, StageContext& context) {
    streams[0] = &context.GetStream();
    // It would never end if the host waited for it between the two stages.
    context.GetStream().Call(
        [&] { done = secondCalled.get_future().wait_for(std::chrono::seconds(60)) == std::future_status::ready; });
  };
  const auto follow = [&](Frame&, StageContext& context) {
    streams[1] = &context.GetStream();
    secondCalled.set_value();
  };
  const auto read = [&](Frame&, StageContext&) { EXPECT_TRUE(done); };
  PipelineOptions options{.stageTypes = {TypeWith("queue", {.process = queue}, {.staysOnStream = true}),
                                         TypeWith("follow", {.process = follow}, {.staysOnStream = true}),
                                         TypeWith("read", {.process = read}, {})}};
  options.settings.device = {.workers = 2, .checking = true};
  EXPECT_EQ(Picture().AddStage("queue").AddStage("follow").AddStage("read").Build(options).Run().frames, 1);
  EXPECT_EQ(streams[0], streams[1]);
}

}  // namespace
}  // namespace MxBase
