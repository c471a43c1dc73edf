#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <numeric>
#include <random>
#include <thread>

#include "MxBase/Core/SerialQueue.h"
#include "tests/Support/FakeRun.h"

namespace MxBase {
namespace {

using enum Traits::Order;
using Numbers = std::vector<int64_t>;
using Texts = std::vector<std::string>;
using Status = SourceSummary::Status;

Numbers UpTo(int64_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Numbers GoodFrames(const std::vector<Result>& results) {
  Numbers numbers;
  for (const Result& result : results) {
    if (result.frame && !result.error) numbers.push_back(*result.frame);
  }
  return numbers;
}

Texts Labels(const Result& result) {
  Texts labels;
  for (const Object& object : result.objects) labels.push_back(object.label);
  for (const ResultEvent& event : result.events) labels.push_back("event " + event.id);
  return labels;
}

const SourceSummary& SummaryOf(const Summary& summary, const std::string& name) {
  return summary.sources.at(std::ranges::find(summary.sources, name, &SourceSummary::name) - summary.sources.begin());
}

FakeRun::Process Finds(const std::string& label) {
  return [label](Frame& frame, StageContext&) {
    frame.objects.push_back({.label = label});
    frame.events.push_back({.id = label});
  };
}

// Lets later frames overtake earlier ones.
FakeRun::Process RandomDelay(unsigned seed) {
  return [seed](Frame& frame, StageContext&) {
    std::mt19937 random(seed + std::hash<std::string>()(frame.source) + *frame.frame);
    if (random() % 3 == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 500));
  };
}

void Break() {
  throw Error(ErrorCode::Io, "broken");
}

void CheckOrder(int workers, int sources, int merges, unsigned seed) {
  SCOPED_TRACE(testing::Message() << workers << " workers, " << sources << " sources, " << merges << " merges");
  using Moment = std::pair<double, std::string>;
  FakeRun run(workers);
  std::mt19937 random(seed);
  std::map<std::string, Numbers> expected;
  std::vector<Moment> byTime;
  for (int i = 0; i < sources; ++i) {
    const std::string name = std::to_string(100 + i);
    const int frames = sources == 1 ? 100 : static_cast<int>(random() % 12);
    const double interval = 0.25 * static_cast<double>(1 + random() % 4);
    run.AddSource(name, frames, interval);
    expected[name] = UpTo(frames);
    for (int frame = 0; frame < frames; ++frame) byTime.emplace_back(frame * interval, name);
  }
  std::ranges::sort(byTime);

  run.AddStage(Any, RandomDelay(random()));
  run.AddStage(PerSource, [delay = RandomDelay(random())](Frame& frame, StageContext& context) {
    auto& next = context.SourceState<int64_t>();
    EXPECT_EQ(frame.frame, next);
    delay(frame, context);
    ++next;
  });
  std::vector<std::vector<Moment>> merged(merges);
  for (std::vector<Moment>& seen : merged) {
    run.AddStage(Any, RandomDelay(random()));
    run.AddStage(AcrossSources, [&seen](Frame& frame, StageContext&) { seen.emplace_back(frame.time, frame.source); });
  }
  run.AddStage(Any, RandomDelay(random()));
  const Summary summary = run.Run();

  for (const std::vector<Moment>& seen : merged) EXPECT_EQ(seen, byTime);
  for (const auto& [name, frames] : expected) EXPECT_EQ(GoodFrames(run.results[name]), frames) << name;
  EXPECT_EQ(summary.frames, std::ssize(byTime));
  EXPECT_EQ(std::ssize(summary.sources), sources);
  EXPECT_FALSE(summary.failed || summary.interrupted);
}

TEST(Scheduler, OrderDependsNeitherOnWorkersNorOnTiming) {
  unsigned seed = 0;
  for (const int workers : {1, 2, 64}) {
    for (const int sources : {1, 32}) {
      for (const int merges : {0, 2}) CheckOrder(workers, sources, merges, ++seed);
    }
  }
}

TEST(Scheduler, OneSourceKeepsSeveralWorkersBusy) {
  FakeRun run(2);
  run.AddSource("a", 2);
  std::latch bothInside(2);
  run.AddStage(Any, [&](Frame&, StageContext&) { bothInside.arrive_and_wait(); });
  EXPECT_EQ(run.Run().frames, 2);
}

TEST(Scheduler, OrderedStagesHearOfEverythingInItsPlace) {
  FakeRun run(4);
  run.AddSource("a", 4, 1, [](Reading& reading) {
    reading.frame.afterDiscontinuity = reading.frame.frame == 3;
    if (reading.frame.frame == 1) reading.kind = Reading::Kind::Event;
  });
  run.AddStage(Any, RandomDelay(1)).notice = [](const char* what, StageContext&) { ADD_FAILURE() << what; };
  Texts heard;
  FakeStage& stage =
      run.AddStage(PerSource, [&](Frame& frame, StageContext&) { heard.push_back(std::to_string(*frame.frame)); });
  stage.notice = [&](const char* what, StageContext&) { heard.emplace_back(what); };
  stage.finish = [&] { heard.emplace_back("finish"); };
  EXPECT_EQ(run.Run().frames, 3);
  EXPECT_EQ(heard, (Texts{"start", "0", "events", "2", "jump", "3", "end", "finish"}));
}

TEST(Scheduler, AFailureFailsThatFrameOnly) {
  for (const bool onStream : {false, true}) {
    SCOPED_TRACE(onStream);
    FakeRun run(2);
    run.AddSource("a", 4);
    run.AddSource("b", 4);
    run.AddStage(Any, Finds("cat"));
    run.AddStage(Any, [&](Frame& frame, StageContext& context) {
      const bool fails = frame.source == "a" && frame.frame == 1;
      if (fails && !onStream) Break();
      context.GetStream().Call([fails] {
        if (fails) Break();
      });
    });
    int seenLater = 0;
    run.AddStage(AcrossSources, [&](Frame&, StageContext&) { ++seenLater; });
    const Summary summary = run.Run();

    EXPECT_EQ(GoodFrames(run.results["a"]), (Numbers{0, 2, 3}));
    EXPECT_EQ(GoodFrames(run.results["b"]), UpTo(4));
    const Result& failed = run.results["a"].at(1);
    ASSERT_TRUE(failed.error);
    EXPECT_EQ(failed.error->Code(), ErrorCode::Io);
    EXPECT_TRUE(failed.objects.empty());
    EXPECT_EQ(seenLater, 7);
    EXPECT_EQ(summary.objects, 7);
    EXPECT_TRUE(summary.failed);
    EXPECT_EQ(SummaryOf(summary, "a").error, "stage2: broken");
    EXPECT_EQ(SummaryOf(summary, "b").status, Status::Done);
  }
}

TEST(Scheduler, TracksThatEndInFailedFramesEndInTheNextGoodOne) {
  FakeRun run(2);
  run.AddSource("a", 5);
  run.AddStage(PerSource, [](Frame& frame, StageContext&) { frame.endedTracks = {*frame.frame}; });
  run.AddStage(Any, [](const Frame& frame, StageContext&) {
    if (frame.frame == 1 || frame.frame == 2) Break();
  });
  std::array<std::vector<Numbers>, 2> heard;
  for (std::vector<Numbers>& ends : heard)
    run.AddStage(PerSource, [&](const Frame& frame, StageContext&) { ends.push_back(frame.endedTracks); });
  run.Run();
  for (const std::vector<Numbers>& ends : heard) EXPECT_EQ(ends, (std::vector<Numbers>{{0}, {3, 1, 2}, {4}}));
}

TEST(Scheduler, AFailedOutputFailsTheRunButNoFrame) {
  const std::vector<std::function<void(FakeStage&)>> ways{
      [](FakeStage& stage) { stage.process = [](Frame&, StageContext&) { Break(); }; },
      [](FakeStage& stage) { stage.process = [](Frame&, StageContext& context) { context.Offload(&Break); }; },
      [](FakeStage& stage) { stage.finish = &Break; }};
  for (const auto& makeItFail : ways) {
    FakeRun run(2);
    run.AddSource("a", 3);
    FakeStage& stage = run.AddStage(PerSource);
    stage.traits.writes = Traits::Writes::Server;
    makeItFail(stage);
    EXPECT_TRUE(run.Run().failed);
    EXPECT_EQ(GoodFrames(run.results["a"]), UpTo(3));
  }
}

TEST(Scheduler, AFailedSourceEndsAloneAndHoldsUpNoMerge) {
  FakeRun run(2);
  run.AddSource("a", 9, 1, [](Reading& reading) {
    if (reading.frame.frame == 2) Break();
  });
  run.AddSource("b", 9);
  run.AddStage(AcrossSources);
  const Summary summary = run.Run();
  EXPECT_EQ(GoodFrames(run.results["a"]), UpTo(2));
  EXPECT_EQ(GoodFrames(run.results["b"]), UpTo(9));
  EXPECT_EQ(SummaryOf(summary, "a").status, Status::Failed);
  EXPECT_EQ(SummaryOf(summary, "b").status, Status::Done);
}

TEST(Scheduler, APostponedFrameComesAgainAndKeepsItsPlace) {
  constexpr int kFrames = 40;
  for (const Traits::Order order : {Any, PerSource, AcrossSources}) {
    FakeRun run(2);
    run.AddSource("a", kFrames);
    SerialQueue elsewhere;
    Numbers visits(kFrames);
    run.AddStage(order, [&](Frame& frame, StageContext& context) {
      // The call to come again may be made before the visit has ended, or from another thread at any time.
      const int64_t visit = ++visits[*frame.frame];
      if (visit == 1) context.Postpone()();
      if (visit == 2) elsewhere.Post(context.Postpone());
      if (visit == 3 && order != Any) {
        EXPECT_EQ(frame.frame, context.SourceState<int64_t>()++);
      }
    });
    EXPECT_EQ(run.Run().stages.at(1).frames, kFrames);
    EXPECT_EQ(visits, Numbers(kFrames, 3));
    EXPECT_EQ(GoodFrames(run.results["a"]), UpTo(kFrames));
  }
}

TEST(Scheduler, OffloadedWorkRunsInOrderOutsideThePoolAndBeforeFinish) {
  FakeRun run(1);
  run.AddSource("a", 50);
  Numbers written;
  FakeStage& stage = run.AddStage(PerSource, [&](Frame& frame, StageContext& context) {
    for (const int64_t half : {0, 1}) {
      context.Offload([&written, number = *frame.frame * 2 + half, worker = std::this_thread::get_id()] {
        EXPECT_NE(std::this_thread::get_id(), worker);
        written.push_back(number);
      });
    }
  });
  Numbers atFinish;
  stage.finish = [&] { atFinish = written; };
  run.Run();
  EXPECT_EQ(atFinish, UpTo(100));
}

TEST(Scheduler, ASlowOutputBoundsTheFramesInFlight) {
  constexpr int kWorkers = 2;
  FakeRun run(kWorkers);
  std::atomic<int> inFlight = 0;
  for (const char* name : {"a", "b", "c"}) {
    run.AddSource(name, 30, 1, [&](Reading&) { EXPECT_LE(++inFlight, 2 * kWorkers + 2); });
  }
  run.AddStage(Any, [&](Frame&, StageContext& context) {
    context.Offload([&] {
      std::this_thread::sleep_for(std::chrono::microseconds(300));
      --inFlight;
    });
  });
  EXPECT_EQ(run.Run().frames, 90);
}

TEST(Scheduler, StopFinishesWhatWasReadAndOpensNothingMore) {
  FakeRun run(2);
  std::atomic<int> read = 0;
  for (const char* name : {"a", "b", "queued"}) run.AddSource(name, 100000, 1, [&](Reading&) { ++read; });
  std::atomic<int> ends = 0;
  FakeStage& stage = run.AddStage(PerSource, [&](Frame& frame, StageContext&) {
    if (frame.frame == 5) run.Stop();
  });
  stage.notice = [&](std::string_view what, StageContext&) { ends += what == "end" ? 1 : 0; };
  const Summary summary = run.Run();

  EXPECT_TRUE(summary.interrupted);
  EXPECT_FALSE(summary.failed);
  EXPECT_EQ(summary.frames, read.load());
  EXPECT_LT(summary.frames, 100000);
  EXPECT_EQ(ends.load(), 2);
  EXPECT_EQ(SummaryOf(summary, "queued").frames, 0);
  for (const char* name : {"a", "b", "queued"}) {
    EXPECT_EQ(SummaryOf(summary, name).status, Status::Interrupted);
    EXPECT_EQ(GoodFrames(run.results[name]), UpTo(SummaryOf(summary, name).frames));
  }
}

TEST(Branches, SeeOnlyTheirOwnInputsAndJoinWithNothingDoubled) {
  FakeRun run(2);
  run.AddSource("a", 1);
  Texts onRight;
  Texts joined;
  run.AddStage(Any, Finds("trunk"));
  run.AddStage(Any, Finds("left"), {1});
  run.AddStage(Any, Finds("right"), {1});
  run.AddStage(Any, [&](Frame& frame, StageContext&) { onRight = Labels(frame); });
  run.AddStage(Any, [&](Frame& frame, StageContext&) { joined = Labels(frame); }, {2, 4, 1});
  run.AddStage(Any, Finds("leaf"), {1});
  const Summary summary = run.Run();

  EXPECT_EQ(onRight, (Texts{"trunk", "right", "event trunk", "event right"}));
  EXPECT_EQ(joined, (Texts{"trunk", "left", "right", "event trunk", "event left", "event right"}));
  ASSERT_EQ(run.results["a"].size(), 1U);
  EXPECT_EQ(run.results["a"][0].objects.size(), 4U);
  EXPECT_EQ(summary.objects, 4);
}

TEST(Branches, AStageWithSourcesPassesTheOthersThrough) {
  for (const Traits::Order order : {Any, PerSource, AcrossSources}) {
    FakeRun run(2);
    run.AddSource("door", 3);
    run.AddSource("hall", 5);
    run.AddStage(order, Finds("cat"), {}, {"door"}).notice = [](const char*, StageContext& context) {
      EXPECT_EQ(context.GetSource().name, "door");
    };
    const Summary summary = run.Run();
    EXPECT_EQ(SummaryOf(summary, "door").objects, 3);
    EXPECT_EQ(SummaryOf(summary, "hall").objects, 0);
    EXPECT_EQ(GoodFrames(run.results["hall"]), UpTo(5));
  }
}

}  // namespace
}  // namespace MxBase
