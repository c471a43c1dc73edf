#include "MxBase/Delivery/CountSheet.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

namespace MxBase {
namespace {

// For a file with no clock, which has the line "door".
CountSheet MinuteSheet() {
  CountSheet sheet("shop", {.interval = 60, .longestGap = 5}, 0);
  sheet.AddLine("door");
  return sheet;
}

// One frame a second. The last is the one before `end`.
void Film(CountSheet& sheet, double start, double end) {
  for (int frame = 0; start + frame < end; ++frame) sheet.Observe(start + frame, 1);
}

Result Crossing(const char* direction, double delay = 0) {
  return {.events = {{"", "line_crossed", {{"name", "door"}, {"direction", direction}}, delay}}};
}

double Utc(std::chrono::year_month_day date, int hour) {
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) * 86400 + hour * 3600;
}

TEST(CountSheet, ALineHasItsCrossingsAndAZoneItsVisitsAndPeak) {
  const double nine = Utc(std::chrono::year(2026) / 3 / 1, 8);
  CountSheet sheet("shop", {.interval = 900, .zone = TimeZone("Europe/Paris"), .longestGap = 5}, nine);
  const auto atTill = [&](const char* type, int64_t count) {
    Result result{.events = {{"", type, {{"name", "till"}}}}};
    result.zones["till"].count = count;
    sheet.Count(result, nine + 100);
  };
  Film(sheet, nine, nine + 101);
  for (const char* direction : {"in", "out", "in"}) sheet.Count(Crossing(direction), nine + 100);
  for (const int64_t count : {1, 2, 3}) atTill("zone_entered", count);
  atTill("loitering", 3);
  for (const int64_t count : {2, 1}) atTill("zone_left", count);
  Film(sheet, nine + 101, nine + 930);
  sheet.Close();
  EXPECT_EQ(std::string(CountSheet::kHeader) + sheet.TakeRows(),
            "source,kind,name,start,end,in,out,peak,seconds_observed\n"
            "shop,line,door,2026-03-01T09:00:00+01:00,2026-03-01T09:15:00+01:00,2,1,,900\n"
            "shop,zone,till,2026-03-01T09:00:00+01:00,2026-03-01T09:15:00+01:00,3,2,3,900\n"
            "shop,line,door,2026-03-01T09:15:00+01:00,2026-03-01T09:30:00+01:00,0,0,,30\n"
            "shop,zone,till,2026-03-01T09:15:00+01:00,2026-03-01T09:30:00+01:00,0,0,0,30\n");
}

TEST(CountSheet, ARowWaitsTenSecondsForLateEvents) {
  CountSheet sheet = MinuteSheet();
  Film(sheet, 0, 70);
  sheet.Count(Crossing("in", 9.5), 69);
  sheet.Count(Crossing("in", 9), 69);  // On the boundary.
  EXPECT_EQ(sheet.TakeRows(), "");
  EXPECT_EQ(sheet.OpenRows(), "shop,line,door,0,60,1,0,,60\nshop,line,door,60,120,1,0,,9\n");
  sheet.Observe(70, 1);
  EXPECT_EQ(sheet.TakeRows(), "shop,line,door,0,60,1,0,,60\n");
  sheet.Count(Crossing("out", 30), 70);
  EXPECT_EQ(sheet.OpenRows(), "shop,line,door,60,120,1,1,,10\n") << "one that is later still is not lost";
}

TEST(CountSheet, OutagesAndLongGapsAreNotObserved) {
  CountSheet sheet = MinuteSheet();
  Film(sheet, 0, 10);
  Film(sheet, 13, 20);  // This gap is short enough.
  Film(sheet, 27, 40);
  sheet.Interrupt();
  Film(sheet, 42, 50);
  sheet.Close();
  EXPECT_EQ(sheet.TakeRows(), "shop,line,door,0,60,0,0,,41\n") << "20 + 13 + 8";
}

TEST(CountSheet, ACameraThatIsDownGetsRowsWithZero) {
  CountSheet sheet = MinuteSheet();
  sheet.Pass(59);
  EXPECT_EQ(sheet.TakeRows(), "");
  sheet.Pass(125);
  EXPECT_EQ(sheet.TakeRows(), "shop,line,door,0,60,0,0,,0\nshop,line,door,60,120,0,0,,0\n");
}

TEST(CountSheet, AClockThatIsSetLeavesNoRowsForTheJump) {
  CountSheet sheet = MinuteSheet();
  Film(sheet, 0, 5);
  Film(sheet, 6'000'000, 6'000'007);
  Film(sheet, 600, 603);
  sheet.Close();
  EXPECT_EQ(sheet.TakeRows(),
            "shop,line,door,0,60,0,0,,5\nshop,line,door,6000000,6000060,0,0,,7\nshop,line,door,600,660,0,0,,3\n");
}

// In Paris, 03:00 becomes 02:00 on this day, at 01:00 UTC.
TEST(CountSheet, WhenClocksGoBackAnHourRepeatsAndTheDayHas25) {
  const double change = Utc(std::chrono::year(2026) / 10 / 25, 1);
  const auto rows = [](int interval, double start, int hours) {
    CountSheet sheet("shop", {.interval = interval, .zone = TimeZone("Europe/Paris"), .longestGap = 5}, start);
    sheet.AddLine("door");
    for (int minute = 0; minute < hours * 60; ++minute) sheet.Observe(start + minute * 60, 60);
    sheet.Close();
    return sheet.TakeRows();
  };
  EXPECT_EQ(rows(3600, change - 3600, 2),
            "shop,line,door,2026-10-25T02:00:00+02:00,2026-10-25T02:00:00+01:00,0,0,,3600\n"
            "shop,line,door,2026-10-25T02:00:00+01:00,2026-10-25T03:00:00+01:00,0,0,,3600\n");
  EXPECT_EQ(rows(86400, change - 3 * 3600, 25),
            "shop,line,door,2026-10-25T00:00:00+02:00,2026-10-26T00:00:00+01:00,0,0,,90000\n");
}

TEST(CountSheet, ASpreadsheetTakesEachNameForOneFieldOfText) {
  for (const std::string name : {"=A1", "+1", "-1", "@door", "'door"}) EXPECT_EQ(CountSheet::Field(name), "'" + name);
  EXPECT_EQ(CountSheet::Field("tür-2"), "tür-2");
  EXPECT_EQ(CountSheet::Field("a\r\nb"), "a  b");
  EXPECT_EQ(CountSheet::Field("\t=A1"), "' =A1");
  EXPECT_EQ(CountSheet::Field("a;b"), "\"a;b\"");

  CountSheet sheet("=shop, north", {.interval = 60}, 0);
  sheet.AddZone("the \"till\"");
  EXPECT_EQ(sheet.OpenRows(), "\"'=shop, north\",zone,\"the \"\"till\"\"\",0,60,0,0,0,0\n");
}

TEST(CountSheet, RowsMatchATallyOfAnyFramesAndLateEvents) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    struct Minute {
      int in = 0;
      int out = 0;
      int observed = 0;
    };
    std::array<Minute, 10> tally;
    std::mt19937 random(seed);
    CountSheet sheet = MinuteSheet();
    std::string rows;
    for (int second = 0; second < 600; ++second) {
      // Now and then an outage, which may cover a whole row.
      if (second < 400 && random() % 60 == 0) second += 7 + static_cast<int>(random() % 120);
      sheet.Observe(second, 1);
      ++tally.at(second / 60).observed;
      if (const auto delay = static_cast<int>(random() % 30); delay <= 10 && delay <= second) {
        const bool in = random() % 2 == 0;
        sheet.Count(Crossing(in ? "in" : "out", delay), second);
        Minute& minute = tally.at((second - delay) / 60);
        ++(in ? minute.in : minute.out);
      }
      rows += sheet.TakeRows();
    }
    sheet.Close();
    std::string expected;
    for (int start = 0; const auto& [in, out, observed] : tally) {
      expected += fmt::format("shop,line,door,{},{},{},{},,{}\n", start, start + 60, in, out, observed);
      start += 60;
    }
    ASSERT_EQ(rows + sheet.TakeRows(), expected) << seed;
  }
}

}  // namespace
}  // namespace MxBase
