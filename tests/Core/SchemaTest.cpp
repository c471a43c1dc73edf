#include "MxBase/Core/Schema.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/Core/ExpectError.h"

namespace MxBase {
namespace {

using testing::ElementsAre;
using enum Param::Type;

Params Complete(Params given) {
  const Schema schema{"sample",
                      "",
                      {Param("model", Text, "").Required(), Param("min_score", Number, "").Range(0, 1).Default(0.25),
                       Param("count", Int, "").AtLeast(1), Param("offset", Number, ""), Param("loop", Flag, ""),
                       Param("anchor", Text, "").OneOf({"bottom", "center"}), Param("point", Numbers, "").Items(2, 2),
                       Param("classes", Texts, "")}};
  if (!given.Has("model")) given.Set("model", "small");
  return schema.Complete(given);
}

TEST(Schema, AddsDefaultsOnlyWhereNothingIsGiven) {
  EXPECT_EQ(Complete({}).Number("min_score"), 0.25);
  EXPECT_EQ(Complete({{"min_score", 0}}).Number("min_score"), 0);
  EXPECT_FALSE(Complete({}).Has("count"));
}

TEST(Schema, GivesTextTheDeclaredType) {
  const Params params = Complete({{"count", "010"},
                                  {"min_score", " 1e-1 "},
                                  {"loop", "Yes"},
                                  {"anchor", "CENTER"},
                                  {"point", Value::Texts{"+1", "-.5"}},
                                  {"classes", "person"}});
  EXPECT_EQ(params.Int("count"), 10);
  EXPECT_EQ(params.Number("min_score"), 0.1);
  EXPECT_TRUE(params.Flag("loop"));
  EXPECT_EQ(params.Text("anchor"), "center");
  EXPECT_THAT(params.Numbers("point"), ElementsAre(1, -0.5));
  EXPECT_THAT(params.Texts("classes"), ElementsAre("person"));
}

TEST(Schema, NamesTheKeyTheExpectationAndTheValue) {
  EXPECT_ERROR(Complete({{"min_score", 1.5}}), InvalidArgument, "'min_score' must be a number from 0 to 1, not '1.5'");
  EXPECT_ERROR(Complete({{"count", 2.5}}), InvalidArgument, "'count' must be a whole number of at least 1, not '2.5'");
  EXPECT_ERROR(Complete({{"loop", "maybe"}}), InvalidArgument, "'loop' must be true or false, not 'maybe'");
  EXPECT_ERROR(Complete({{"point", {1, 2, 3}}}), InvalidArgument, "a list of 2 numbers, not '[1, 2, 3]'");
  EXPECT_ERROR(Complete({{"model", 3}}), InvalidArgument, "'model' must be text");
}

TEST(Schema, RefusesWhatIsNotOneFiniteNumber) {
  for (const char* text : {"", "nan", "inf", "1e999", "0x10", "1,5", "1 2", "3px"}) {
    EXPECT_ERROR(Complete({{"offset", text}}), InvalidArgument, "'offset' must be a number") << text;
  }
  EXPECT_ERROR(Complete({{"offset", std::nan("")}}), InvalidArgument, "'offset' must be a number");
}

TEST(Schema, StatesTheImplicitBoundWhenANumberIsPastIt) {
  EXPECT_ERROR(Complete({{"count", "3000000000"}}), InvalidArgument, "from 1 to 2147483647, not '3000000000'");
  EXPECT_ERROR(Complete({{"offset", "-1e10"}}), InvalidArgument, "from -2147483648 to 2147483647, not '-1e10'");
}

TEST(Schema, SuggestsTheNearestName) {
  EXPECT_ERROR(Complete({{"min_scroe", 0.5}}), InvalidArgument, "did you mean 'min_score'?");
  EXPECT_ERROR(Complete({{"anchor", "centre"}}), InvalidArgument, "did you mean 'center'?");
  EXPECT_ERROR(Complete({{"anchor", "up"}}), InvalidArgument, "expected one of: bottom, center");
}

TEST(Schema, ListsTheChoicesRatherThanSuggestAFarName) {
  const Param label = Param("label", Text, "").OneOf({"person", "apple", "cake", "traffic light"});
  EXPECT_ERROR(label.Check("people"), InvalidArgument, "expected one of: person, apple");
  EXPECT_ERROR(label.Check("bike"), InvalidArgument, "expected one of: person, apple");
  EXPECT_ERROR(label.Check("parsin"), InvalidArgument, "did you mean 'person'?");
  EXPECT_ERROR(label.Check("light"), InvalidArgument, "did you mean 'traffic light'?");
}

TEST(Schema, NamesAMissingKey) {
  const Schema schema{"sample", "", {Param("width", Int, "").Required()}};
  EXPECT_ERROR(schema.Complete({}), InvalidArgument, "'width' is missing");
}

}  // namespace
}  // namespace MxBase
