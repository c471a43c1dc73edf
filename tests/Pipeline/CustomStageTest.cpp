#include <gmock/gmock.h>

#include <atomic>
#include <future>

#include "MxBase/Pipeline/Pipeline.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Order = CustomStage::Order;

CustomStage Calling(const StageFunction& function, Order order = Order::PerSource, bool blocks = false) {
  return {.name = "mine", .order = order, .blocks = blocks, .make = [function](const Params&) { return function; }};
}

class CustomStages : public testing::Test {
 protected:
  static constexpr int kFrames = 6;

  CustomStages() {
    for (int i = 0; i < kFrames; ++i) {
      for (const std::string folder : {"a/", "b/"}) scratch_.WritePicture(folder + std::to_string(i) + ".png");
    }
  }

  static Pipeline Build(const CustomStage& stage, const std::string& stages = "{type: mine}") {
    return Pipeline::FromText("{sources: {a: {uri: a}, b: {uri: b}}, stages: [" + stages + "]}", {.stages = {stage}});
  }

  /// The results of the source `a`.
  static std::vector<Result> Run(const CustomStage& stage, const std::string& stages = "{type: mine}") {
    std::vector<Result> results;
    Pipeline pipeline = Build(stage, stages);
    pipeline.OnResult([&](const Result& result) {
      if (result.source == "a") results.push_back(result);
    });
    pipeline.Run();
    EXPECT_EQ(results.size(), kFrames);
    return results;
  }

  static std::string FailureOf(const StageFunction& function) {
    const Result result = Run(Calling(function)).at(0);
    return result.error ? result.error->what() : "";
  }

  Scratch scratch_;
};

TEST_F(CustomStages, EachSourceHasItsOwnStateUntilItEnds) {
  for (const bool blocks : {false, true}) {
    const auto token = std::make_shared<int>();
    CustomStage stage{.name = "mine", .keys = {Param("step", Param::Type::Int, "").Default(1)}, .blocks = blocks};
    stage.make = [&](const Params& keys) {
      return [token, step = keys.Int("step"), sum = 0](Result& frame, StageCall&) mutable {
        frame.objects.push_back({.classId = sum += step});
      };
    };
    std::vector<int> sums;
    for (const Result& result : Run(stage, "{type: mine, step: 2}")) sums.push_back(result.objects.at(0).classId);
    EXPECT_THAT(sums, ElementsAre(2, 4, 6, 8, 10, 12));
    EXPECT_EQ(token.use_count(), 1);
  }
}

TEST_F(CustomStages, EventsHaveDistinctIdsThatRepeatInTheNextRun) {
  for (const Order order : {Order::PerSource, Order::Parallel}) {
    const auto raiseTwice = [](Result&, StageCall& call) {
      call.Raise("seen", {{"n", 1}});
      call.Raise("seen", {{"n", 1}});
    };
    const auto ids = [&] {
      std::set<std::string> found;
      for (const Result& result : Run(Calling(raiseTwice, order))) {
        for (const ResultEvent& event : result.events) found.insert(event.id);
      }
      return found;
    };
    const std::set<std::string> first = ids();
    EXPECT_EQ(first.size(), 2 * kFrames);
    EXPECT_EQ(first, ids());
  }
}

TEST_F(CustomStages, OneThatBlocksLeavesTheWorkersFree) {
  std::promise<void> release;
  std::promise<void> entered;
  std::atomic<int> calls = 0;
  const auto wait = [&, released = release.get_future().share()](Result&, StageCall&) {
    if (++calls == 1) entered.set_value();
    released.wait();
  };
  PipelineOptions options{.inputs = {"a"}, .stages = {Calling(wait, Order::Parallel, true)}};
  options.settings.device.workers = 1;
  Pipeline blocked = Pipeline::FromText("stages: [{type: mine}]", options);
  auto run = std::async(std::launch::async, [&] { return blocked.Run(); });
  entered.get_future().wait();
  EXPECT_EQ(Pipeline::FromText("stages: []", options).Run().frames, kFrames);
  EXPECT_EQ(calls, 1);
  release.set_value();
  EXPECT_EQ(run.get().frames, kFrames);
}

TEST_F(CustomStages, ACopiedPictureCanReplaceTheFrames) {
  const auto paint = [](Result& frame, StageCall& call) {
    const Image copy = call.CopyPicture();
    EXPECT_NE(copy.Planes()[0].Data<uint8_t>(), call.CopyPicture().Planes()[0].Data<uint8_t>());
    ++copy.Planes()[0].Data<uint8_t>()[0];
    frame.picture = copy;
  };
  const Result result = Run(Calling(paint), "{type: mine}, {type: op, op: flip}, {type: op, op: flip}").at(0);
  EXPECT_EQ(result.picture.Planes()[0].Data<uint8_t>()[0], 'x' + 1);
  EXPECT_EQ(result.picture.Planes()[0].Data<uint8_t>()[1], 'x');
}

TEST_F(CustomStages, AFailureFailsOneFrame) {
  const std::vector<Result> results = Run(Calling([](Result& frame, StageCall&) {
    frame.source = "other";
    if (frame.frame == 2) throw std::runtime_error("not this one");
  }));
  for (const Result& result : results) EXPECT_EQ(result.error.has_value(), result.frame == 2);
}

TEST_F(CustomStages, WhatLaterStagesCannotTakeIsRefused) {
  EXPECT_THAT(FailureOf([](Result& frame, StageCall&) { frame.picture = {}; }), HasSubstr("the size must stay"));
  EXPECT_THAT(FailureOf([](Result& frame, StageCall&) { frame.objects = {{.box = {NAN}}}; }), HasSubstr("not finite"));
  EXPECT_THAT(FailureOf([](Result& frame, StageCall&) { frame.events.emplace_back(); }), HasSubstr("no id"));
  EXPECT_THAT(FailureOf([](Result& frame, StageCall&) { frame.attributes.masks["m"].size = {2, 2}; }),
              HasSubstr("has 0 cells"));
  EXPECT_THAT(FailureOf([](Result&, StageCall& call) { call.Raise("e", {{"id", 1}}); }), HasSubstr("field 'id'"));
}

TEST_F(CustomStages, OtherStagesMayNameTheEventsThatItDeclares) {
  CustomStage stage = Calling([](Result&, StageCall&) {});
  const std::string stages = "{type: mine}, {type: webhook, url: 'http://127.0.0.1/', events: [fall]}";
  EXPECT_ERROR(Build(stage, stages), Config, "'fall'");
  stage.events = {"fall"};
  EXPECT_NO_THROW(Build(stage, stages));
}

TEST_F(CustomStages, OnlyARegisteredOneServesOtherPipelines) {
  CustomStage stage = Calling([](Result&, StageCall&) {});
  stage.name = "for_everyone";
  Build(stage, "{type: for_everyone}");
  EXPECT_ERROR(Pipeline::FromText("stages: [{type: for_everyone}]"), Config, "unknown stage type");
  RegisterStage(stage);
  EXPECT_ERROR(Pipeline::FromText("stages: [{type: for_everyone, k: 1}]"), Config, "unknown for_everyone key 'k'");
  EXPECT_ERROR(RegisterStage(stage), InvalidArgument, "already");
}

TEST_F(CustomStages, AKeyNamedDeviceDoesNotMoveThePipeline) {
  CustomStage stage = Calling([](Result&, StageCall&) {});
  stage.keys = {Param("device", Param::Type::Text, "")};
  EXPECT_EQ(Build(stage, "{type: mine, device: cuda}").Explain(), Build(stage).Explain());
}

TEST_F(CustomStages, WrongDefinitionsAreRefused) {
  const auto make = Calling({}).make;
  EXPECT_ERROR(RegisterStage({.name = "track", .make = make}), InvalidArgument, "MxBase's own");
  EXPECT_ERROR(RegisterStage({.name = "My.Stage", .make = make}), InvalidArgument, "small letters");
  EXPECT_ERROR(RegisterStage({.name = "mine"}), InvalidArgument, "needs a 'make'");
  EXPECT_ERROR(RegisterStage({.name = "mine", .keys = {Param("input", Param::Type::Int, "")}, .make = make}),
               InvalidArgument, "'input' is taken");
  EXPECT_ERROR(RegisterStage({.name = "mine", .keys = {Param("n", Param::Type::Int, "").Default("x")}, .make = make}),
               InvalidArgument, "must be a whole number");
}

}  // namespace
}  // namespace MxBase
