#include "MxBase/Analytics/Ballot.h"

#include <gmock/gmock.h>

namespace MxBase {
namespace {

constexpr Box kBox{10, 10, 20, 30};

TEST(Ballot, TheTextThatWasReadMostSurelyWinsAmongAnyNumber) {
  Ballot ballot;
  const auto read = [&](const std::string& text, float score) {
    ballot.Add({.attributes = {.texts = {{"plate", {text, score}}}}}, "plate", kBox);
  };
  read("AB 123", 0.5F);
  read("AB 123", 0.5F);
  read("A8 123", 0.75F);
  for (int i = 0; i < 197; ++i) read(std::to_string(i), 0.1F);
  EXPECT_EQ(ballot.Verdict("plate", kBox, 1).attributes, (Attributes{.texts = {{"plate", {"AB 123", 1.0F / 200}}}}));
}

TEST(Ballot, TheMeanEmbeddingHasLength1) {
  Ballot ballot;
  ballot.Add({.attributes = {.embedding = {1, 0}}}, "looks", kBox);
  ballot.Add({.attributes = {.embedding = {0, 1}}}, "looks", kBox);
  EXPECT_THAT(ballot.Verdict("looks", kBox, 1).attributes.embedding, testing::Each(testing::FloatNear(0.707F, 0.001F)));
}

TEST(Ballot, KeypointsAndMasksMoveAndGrowWithTheTrack) {
  Ballot ballot;
  ballot.Add({{{.box = {10, 10, 15, 20}, .keypoints = {{15, 20, 0.5F}}}}, {.masks = {{"inner", {kBox}}}}}, "inner",
             kBox);
  const Box moved{100, 0, 120, 40};
  const Findings verdict = ballot.Verdict("inner", moved, 1);
  EXPECT_EQ(verdict.objects.at(0), (Object{.box = {100, 0, 110, 20}, .keypoints = {{110, 20, 0.5F}}}));
  EXPECT_EQ(verdict.attributes.masks.at("inner").box, moved);
}

}  // namespace
}  // namespace MxBase
