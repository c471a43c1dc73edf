// The decoders that say something of a whole picture.
#include <gmock/gmock.h>

#include "MxBase/Core/Text.h"
#include "tests/PostProcess/Decoding.h"

namespace MxBase {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::FloatNear;
using Cells = std::vector<uint16_t>;

auto IsClass(int id, const char* label, float score) {
  return FieldsAre(id, label, FloatNear(score, 1e-5F));
}

std::vector<ClassScore> Classified(const char* activation, const std::vector<float>& values,
                                   const DecodeOptions& options) {
  const MadeUpModel model{
      {{"type", "classify"}, {"activation", activation}}, {{{1, 3, 1, 1}, values}}, {"a", "b", "c"}};
  return model.Decode(options).attributes.classes["stage"];
}

TEST(Classify, GivesTheBestFromProbabilitiesOrLogits) {
  const std::vector logits{100 + std::log(0.2F), 100 + std::log(0.1F), 100 + std::log(0.7F)};
  for (const std::vector<float>& values : {std::vector{0.2F, 0.1F, 0.7F}, logits}) {
    EXPECT_THAT(Classified("auto", values, {.topK = 2}), ElementsAre(IsClass(2, "c", 0.7F), IsClass(0, "a", 0.2F)));
    EXPECT_THAT(Classified("auto", values, {.minScore = 0.8F, .minScoreOfClass = {{1, 0.05F}}, .topK = 9}),
                ElementsAre(IsClass(1, "b", 0.1F)));
  }
  EXPECT_THAT(Classified("softmax", {0, 0, 0}, {}), ElementsAre(IsClass(0, "a", 1.0F / 3)));
  EXPECT_THAT(Classified("sigmoid", {Logit(0.8F), Logit(0.9F), -9}, {.minScore = 0.5F, .topK = 3}),
              ElementsAre(IsClass(1, "b", 0.9F), IsClass(0, "a", 0.8F)));
}

TEST(Embed, ScalesToLengthOne) {
  const auto embedded = [](const std::vector<float>& values) {
    return MadeUpModel{{{"type", "embed"}}, {{{1, 2}, values}}}.Decode().attributes.embedding;
  };
  EXPECT_THAT(embedded({30, -40}), ElementsAre(0.6F, -0.8F));
  EXPECT_THAT(embedded({0, 0}), ElementsAre(0, 0));
  EXPECT_ERROR(embedded({INFINITY, 0}), Model, "infinite");
}

TEST(Segment, ReadsEachLayoutCellForCell) {
  constexpr int kCells = 5 * 7;
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Output last{{1, kCells, 3}};
    Output numbers{{1, 5, 7}};
    Mask expected{{10, 20, 58, 340}, {7, 5}};
    for (int cell = 0; cell < kCells; ++cell) {
      std::vector scores{Between(random, -5, 2), Between(random, -5, 2), Between(random, -5, 2)};
      expected.cells.push_back(random() % 3);
      scores[expected.cells.back()] = 3;
      last.SetRow(cell, scores);
      numbers.values.push_back(expected.cells.back());
    }
    for (const Output& output : {Output{{1, 5, 7, 3}, last.values}, Output{{1, 3, 5, 7}, last.Transposed().values},
                                 numbers, Output{{1, 1, 5, 7}, numbers.values}}) {
      const MadeUpModel model{{{"type", "segment"}}, {output}, {"road", "sky"}, {0}};
      EXPECT_EQ(model.Decode({}, {0.5, 0, 10, 0, 5, 20}).attributes.masks.at("stage"), expected) << seed;
    }
  }
}

TEST(Segment, AppliesThresholdsAndLeavesOutThePadding) {
  const auto cells = [](const Output& output, const DecodeOptions& options, std::optional<Box> bounds = {}) {
    return MadeUpModel{{{"type", "segment"}}, {output}}.Decode(options, {}, bounds).attributes.masks.at("stage").cells;
  };
  const Output one{{1, 1, 2, 2}, {0.4F, 0.6F, 0.9F, 0}};
  EXPECT_EQ(cells(one, {}), (Cells{0, 1, 1, 0}));
  EXPECT_EQ(cells(one, {.minScore = 0.7F}), (Cells{0, 0, 1, 0}));
  EXPECT_EQ(cells(one, {}, Box{0, 32, 96, 64}), (Cells{1, 0}));
  EXPECT_EQ(cells({{1, 1, 2, 2}, {0.4F, -0.1F, 7, -7}}, {}), (Cells{1, 0, 1, 0}));
  const Output two{{1, 2, 1, 3}, {0.6F, 0.1F, 0.4F, 0.4F, 0.9F, 0.6F}};
  EXPECT_EQ(cells(two, {.minScoreOfClass = {{1, 0.7F}}}), (Cells{1, 2, 0}));
  EXPECT_EQ(cells(two, {.classes = {1}}), (Cells{0, 2, 2}));
  EXPECT_ERROR(cells({{1, 2, 2}, {0.25}}, {}), Model, "it gives 0.25 for a class number");
}

TEST(Ctc, MergesRepeatsThatNoBlankParts) {
  const std::vector<std::string> symbols{"a", "b", "é", " "};
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const bool blankFirst = seed % 2 == 0;
    const bool logits = seed % 4 < 2;
    Output output{{1, 0, 5}};
    const auto add = [&](size_t best) {
      for (size_t c = 0; c < 5; ++c) {
        const float probability = c == best ? 0.8F : 0.05F;
        output.values.push_back(logits ? std::log(probability) : probability);
      }
    };
    std::string text;
    for (size_t i = 0, previous = 9; i < 8; ++i) {
      const size_t symbol = random() % symbols.size();
      if (std::exchange(previous, symbol) == symbol || random() % 2 == 0) add(blankFirst ? 0 : 4);
      for (size_t repeats = 1 + random() % 3; repeats > 0; --repeats) add(symbol + (blankFirst ? 1 : 0));
      text += symbols[symbol];
    }
    text = std::string(Trim(text));
    const int64_t steps = std::ssize(output.values) / 5;
    output.shape = seed % 3 == 0 ? Shape{steps, 1, 5} : Shape{1, steps, 5};
    const MadeUpModel model{{{"type", "ctc"}, {"blank", blankFirst ? "first" : "last"}}, {output}, {"a", "b", "é"}};
    EXPECT_THAT(model.Decode().attributes.texts.at("stage"), FieldsAre(text, FloatNear(0.8F, 1e-5F))) << seed;
    EXPECT_TRUE(model.Decode({.minScore = 0.9F}).attributes.texts.empty());
  }
}

TEST(Decoders, NameWhatDoesNotFit) {
  const auto decode = [](const char* type, const Output& output) {
    return MadeUpModel{{{"type", type}}, {output}, {"a", "b"}}.Decode();
  };
  EXPECT_ERROR(decode("classify", {{1, 9}}), Model, "it has 9 classes, but the card has 2 labels");
  EXPECT_ERROR(decode("segment", {{1, 9, 20, 20}}), Model, "it has 9 classes, but the card has 2 labels");
  EXPECT_ERROR(decode("segment", {{1, 20, 20}, {2}}), Model, "it found class 2, but the card has 2 labels");
  EXPECT_ERROR(decode("ctc", {{1, 20, 9}}), Model, "it has 8 characters and a blank, but the card has 2 labels");
  EXPECT_ERROR(decode("embed", {{1, 20, 9}}), Model, "it gives 'output' float32[1,20,9]");
  EXPECT_ERROR(decode("end_to_end", {{1, 84, 8400}}), Model, "reads [1, boxes, 6]");
  EXPECT_ERROR(decode("yolo", {{1, 2}}), InvalidArgument, "yolox");
  const MadeUpModel misnamed{{{"type", "embed"}, {"outputs", Value::Texts{"outpt"}}}, {{{1, 2}}}};
  EXPECT_ERROR(misnamed.Decode(), Model, "'output'");
}

TEST(Decoders, FindNanAnywhereInWhatTheyRead) {
  for (size_t place = 0; place < 150; ++place) {
    Output output{{1, 150}, std::vector<float>(150, 1)};
    output.values[place] = NAN;
    MadeUpModel model{{{"type", "embed"}}, {output, {{1, 1}, {2}, "other"}}};
    EXPECT_ERROR(model.Decode(), Model, "'output' holds NaN");
    model.keys.Set("outputs", Value::Texts{"other"});
    EXPECT_THAT(model.Decode().attributes.embedding, ElementsAre(1));
  }
}

}  // namespace
}  // namespace MxBase
