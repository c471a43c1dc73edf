#include "MxBase/Core/Yaml.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "MxBase/Core/Limits.h"
#include "tests/Core/ExpectError.h"

namespace MxBase {
namespace {

using testing::ElementsAre;
using enum Param::Type;

ConfigNode Parse(const std::string& text) {
  Diagnostics diagnostics;
  ConfigNode root = ParseYaml(text, "p.yaml", diagnostics);
  ExpandVariables(root, diagnostics);
  diagnostics.ThrowIfAny();
  return root;
}

Params Read(const std::string& text) {
  const Schema schema{"stage",
                      "",
                      {Param("count", Int, "").Default(1), Param("name", Text, ""), Param("classes", Texts, ""),
                       Param("score", Number, "").Range(0, 1)}};
  Diagnostics diagnostics;
  Params params = ReadParams(Parse(text), schema, diagnostics, {"shared"});
  diagnostics.ThrowIfAny();
  return params;
}

std::string Repeat(const std::string& text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

TEST(Yaml, TextIsNotLostToATag) {
  EXPECT_ERROR(Parse("name: !secret\n"), Config, "put text that starts with '!' in quotes");
  EXPECT_ERROR(Parse("name: !two words\n"), Config, "put text that starts with '!' in quotes");
  EXPECT_EQ(Read("name: '!secret'").Text("name"), "!secret");
  EXPECT_EQ(Read("name: !!str 010").Text("name"), "010");
}

TEST(Yaml, ValuesKnowWhereTheyWereWritten) {
  const ConfigNode root = Parse("# A comment\nstages:\n  - {type: detect}\n");
  const ConfigNode& type = *root.Find("stages")->children.at(0).Find("type");
  EXPECT_EQ(type.text, "detect");
  EXPECT_EQ(type.keyWhere.ToString(), "p.yaml:3:6");
  EXPECT_EQ(type.where.ToString(), "p.yaml:3:12");
}

TEST(Yaml, ReadsAByteOrderMarkAndWindowsLineEnds) {
  const std::string start = "\xEF\xBB\xBFname: door\r\n";
  const Params params = Read(start + "classes:\r\n  - car\r\ncount: 2\r\n");
  EXPECT_EQ(params.Text("name"), "door");
  EXPECT_THAT(params.Texts("classes"), ElementsAre("car"));
  EXPECT_EQ(params.Int("count"), 2);
  EXPECT_ERROR(Read(start + "count: x\r\n"), Config, "p.yaml:2:8: 'count' must be");
}

TEST(Yaml, TheSchemaDecidesEachType) {
  EXPECT_EQ(Read("count: '12'").Int("count"), 12);
  EXPECT_EQ(Read("count: 010").Int("count"), 10);
  EXPECT_EQ(Read("name: 010").Text("name"), "010");
  EXPECT_EQ(Read("name: no").Text("name"), "no");
  EXPECT_EQ(Read("name: 'null'").Text("name"), "null");
}

TEST(Yaml, AnEmptyFileGivesTheDefaults) {
  for (const char* text : {"", "# Nothing\n", "---\n"}) EXPECT_EQ(Read(text).Int("count"), 1) << text;
}

TEST(Yaml, ReportsEveryMistakeInLineOrder) {
  EXPECT_ERROR(Read("cuont: 1\nscore: 2\nname:\n"), Config,
               "p.yaml:1:1: unknown stage key 'cuont'; did you mean 'count'?\n"
               "p.yaml:2:8: 'score' must be a number from 0 to 1, not '2'\n"
               "p.yaml:3:1: 'name' must be text, but it is empty");
  EXPECT_ERROR(Read("- 1\n"), Config, "p.yaml:1:1: stage must be a map");
}

TEST(Yaml, ReportsEachDuplicateKey) {
  EXPECT_ERROR(Parse("a: 1\nb: {c: 1, 'c': 2}\na: 3\n"), Config,
               "p.yaml:2:11: duplicate key 'c'\np.yaml:3:1: duplicate key 'a'");
}

TEST(Yaml, OwnKeysBeatMergedOnesAndEarlierMergesBeatLaterOnes) {
  const Params params = Read(
      "shared: [&a {count: 2, name: first}, &b {name: second, score: 0.5}]\n"
      "<<: [*a, *b]\n"
      "count: 7\n");
  EXPECT_EQ(params.Int("count"), 7);
  EXPECT_EQ(params.Text("name"), "first");
  EXPECT_EQ(params.Number("score"), 0.5);
  EXPECT_ERROR(Parse("<<: 3"), Config, "'<<' takes a map");
}

TEST(Yaml, RefusesCyclicAndUnknownAliases) {
  EXPECT_ERROR(Parse("a: &a [1, *a]"), Config, "p.yaml:1:11: this alias is inside the value");
  EXPECT_ERROR(Parse("a: &a {<<: *a}"), Config, "this alias is inside the value");
  EXPECT_ERROR(Parse("a: *nowhere"), Config, "p.yaml:1:4: not valid YAML");
}

TEST(Yaml, RefusesAliasesThatExpandTooFar) {
  std::string manyValues = "a0: &a0 x\n";
  for (int level = 1; level < 12; ++level) {
    const std::string name = "a" + std::to_string(level);
    manyValues.append(name).append(": &").append(name).append(" [");
    manyValues.append(Repeat("*a" + std::to_string(level - 1) + ", ", 9)).append("]\n");
  }
  EXPECT_ERROR(Parse(manyValues), Config, "counting what aliases repeat");
  const std::string manyBytes = "a: &a " + std::string(100'000, 'x') + "\nb: [" + Repeat("*a, ", 100) + "]";
  EXPECT_ERROR(Parse(manyBytes), Config, "counting what aliases repeat");
}

TEST(Yaml, CountsTheCopiesThatNestedAnchorsKeep) {
  EXPECT_ERROR(Parse(Repeat("&a [", 30) + Repeat("1,", Limits::kYamlNodes / 20) + Repeat("]", 30)), Config,
               "counting what aliases repeat");
}

TEST(Yaml, LimitsDepthEvenThroughAliases) {
  const auto nested = [](size_t depth, const char* inside) { return Repeat("[", depth) + inside + Repeat("]", depth); };
  EXPECT_NO_THROW(Parse(nested(Limits::kYamlDepth, "1")));
  EXPECT_ERROR(Parse(nested(Limits::kYamlDepth + 1, "1")), Config, "nested deeper than 32");
  EXPECT_ERROR(Parse(Repeat("[", 20'000)), Config, "nested deeper than 32");
  EXPECT_ERROR(Parse("a: &a " + nested(20, "1") + "\nb: " + nested(20, "*a")), Config, "nested deeper than 32");
}

TEST(Yaml, RefusesWhatIsNotOneSmallDocument) {
  EXPECT_ERROR(Parse("a: 1\n---\nb: 2\n"), Config, "p.yaml:3:1: a second YAML document");
  EXPECT_ERROR(Parse(std::string(Limits::kTextFileBytes + 1, '#')), Config, "larger than the limit");
  EXPECT_ERROR(Parse(R"(a: "x\0y")"), Config, "NUL");
  Diagnostics diagnostics;
  EXPECT_ERROR(ReadYamlFile("no/such.yaml", diagnostics), Config, "no/such.yaml");
}

TEST(Yaml, ExplainsTheUsualSlips) {
  EXPECT_ERROR(Parse("a:\n\tb: 1\n"), Config, "indent with spaces");
  EXPECT_ERROR(Parse("path: {source}.mp4\n"), Config, "in quotes");
  EXPECT_ERROR(Read("name: {source}\n"), Config, "in quotes");
  EXPECT_ERROR(Parse("{a: 1},\n"), Config, "p.yaml:1:7: not valid YAML");
}

TEST(Yaml, AnUnclosedQuoteDoesNotSwallowTheRestOfTheFile) {
  for (const char* text : {"name: \"door\ncount: 2\n", "name: 'door\ncount: 2\n", "name: \"door\r\n\r\n  "}) {
    EXPECT_ERROR(Parse(text), Config, "closing quote") << text;
  }
  EXPECT_EQ(Read("name: |+\n  door\n").Text("name"), "door\n");
}

TEST(Yaml, ExpandsVariablesOnceAndAsPlainText) {
  setenv("MXBASE_TEST_COUNT", "4", 1);
  setenv("MXBASE_TEST_SECRET", "a: [${b} #", 1);
  const Params params = Read("count: ${MXBASE_TEST_COUNT}${MXBASE_TEST_COUNT}\nname: <${MXBASE_TEST_SECRET}> $${c} $5");
  EXPECT_EQ(params.Int("count"), 44);
  EXPECT_EQ(params.Text("name"), "<a: [${b} #> ${c} $5");
  EXPECT_ERROR(Parse("a:\n  - ${MXBASE_TEST_UNSET}"), Config,
               "p.yaml:2:5: the environment variable 'MXBASE_TEST_UNSET' is not set");
  EXPECT_ERROR(Parse("password: ${MXBASE_TEST_UNSET}"), Config, "'MXBASE_TEST_UNSET' is not set");
  EXPECT_ERROR(Parse("password: hun${ter}2"), Config, "p.yaml:1:11: an environment variable in it is not set");
  EXPECT_ERROR(Parse("a: ${OPEN"), Config, "no closing '}'");
}

}  // namespace
}  // namespace MxBase
