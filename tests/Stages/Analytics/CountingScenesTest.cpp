// Scenes that every site has, with no key set. Each must come out right for 9 seeds of 10. --gtest_random_seed=N picks
// another ten.
#include <gtest/gtest.h>

#include "tests/Stages/Analytics/Scene.h"

namespace MxBase {
namespace {

using Counts = std::map<std::string, int>;
using Random = std::mt19937;

/// At x = 640. `out` is rightwards.
constexpr const char* kLine = "{type: count_line, from: [0.5, 0], to: [0.5, 1]}";
/// From x = 448 to 832.
constexpr const char* kZone = "{type: zone, polygon: [[0.35, 0.3], [0.65, 0.3], [0.65, 0.9], [0.35, 0.9]]}";
constexpr Size kCar{180, 80};

double Between(Random& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

Actor Crossing(double start, double speed, double y, std::string label = "person", Size size = {70, 190}) {
  const double seconds = 1480 / std::abs(speed);
  return {
      {{start, speed > 0 ? -100.0 : 1380, y}, {start + seconds, speed > 0 ? 1380.0 : -100, y}}, std::move(label), size};
}

bool HappenedAt(const std::vector<Outcome::Event>& events, const std::vector<double>& times, double within = 0.15) {
  return std::ranges::equal(events, times,
                            [&](const auto& event, double time) { return std::abs(event.time - time) <= within; });
}

bool StaysOne(const Outcome& outcome, double from) {
  return outcome.Of("zone_entered").size() == 1 && outcome.CountIs(1, from, INFINITY) && outcome.Tracks() == 1;
}

bool CarsCalledTrucks(Random& random) {
  Scene scene{.seconds = 16};
  for (int i = 0; i < 6; ++i) {
    scene.actors.push_back(Crossing(2 * i, 300, 400, i == 3 ? "truck" : "car", kCar));
    scene.actors.back().mistakenFor = i == 3 ? "car" : "truck";
  }
  const Outcome outcome = Play(scene, kLine, random);
  return outcome.Crossings() == Counts{{"out car", 5}, {"out truck", 1}} && outcome.Tracks() == 6;
}

bool RiderAndBicycle(Random& random) {
  const Scene scene{
      .seconds = 6,
      .actors = {Crossing(0, 300, 380, "person", {110, 170}), Crossing(0, 300, 400, "bicycle", {120, 160})}};
  return Play(scene, kLine, random).Crossings() == Counts{{"out bicycle", 1}, {"out person", 1}};
}

bool FastCarsBothWays(Random& random) {
  Scene scene{.seconds = 12, .fps = 5};
  for (int i = 0; i < 4; ++i) {
    scene.actors.push_back(Crossing(2.5 * i + Between(random, 0, 0.5), Between(random, 900, 1000), 500, "car", kCar));
    scene.actors.push_back(
        Crossing(2.5 * i + Between(random, 0, 0.5), -Between(random, 600, 750), 300, "car", {130, 60}));
  }
  return Play(scene, kLine, random).Crossings() == Counts{{"in car", 4}, {"out car", 4}};
}

bool TrafficLight(Random& random) {
  Scene scene{.seconds = 32, .fps = 5};
  for (int i = 0; i < 3; ++i) {
    const double x = 530 - 200 * i;
    scene.actors.push_back({{{1.5 * i, x - 900, 400},
                             {1.5 * i + 2, x - 150, 400},
                             {1.5 * i + 3.5, x, 400},
                             {24.0 + i, x, 400},
                             {25.5 + i, x + 150, 400},
                             {29.0 + i, x + 1400, 400}},
                            "car",
                            kCar});
  }
  const Outcome outcome = Play(scene, kLine, random);
  return outcome.Crossings() == Counts{{"out car", 3}} && outcome.Tracks() == 3;
}

bool ParkedCarHiddenThrice(Random& random) {
  const Actor car{{{0, -100, 400}, {4, 640, 400}, {90, 640, 400}}, "car", kCar, {{10, 14}, {20, 45}, {55, 63}}};
  return StaysOne(Play({70, 5, {car}}, kZone, random), 4);
}

bool SeatedAndHalfHidden(Random& random) {
  const Actor guest{.stops = {{0, 100, 400}, {4, 640, 400}, {90, 640, 400}}, .spells = {{4, 90, 0.25, 0.5}}};
  return StaysOne(Play({60, 5, {guest}}, kZone, random), 4);
}

bool StandingFromTheStart(Random& random) {
  const Actor guard{.stops = {{0, 640, 400}, {30, 640, 400}}, .spells = {{0, 30, 0.55, 0.72}}};
  const Outcome outcome = Play({15, 10, {guard}}, kZone, random);
  return StaysOne(outcome, 3) && HappenedAt(outcome.Of("zone_entered"), {0}, 0.25);
}

bool SignpostAmongPassers(Random& random) {
  Scene scene{40, 10, {{.stops = {{0, 600, 400}, {50, 600, 400}}, .spells = {{0, 50, 0.35, 0.55}}}}};
  for (int i = 0; i < 3; ++i) scene.actors.push_back(Crossing(10 * i, 150, 400 + (i == 1 ? 20 : -20)));
  const Outcome outcome = Play(scene, kZone, random);
  return outcome.Of("zone_entered").size() == 3 && outcome.CountIs(0, 28, 40);
}

bool Queue(Random& random) {
  Scene scene{.seconds = 48, .fps = 5};
  for (int i = 0; i < 5; ++i) {
    // All move up one place in every 5 s, and who is served walks off.
    Actor person{{{0, 580.0 - 60 * i, 400.0 - 6 * i}}};
    for (int served = 1; served <= i + 1; ++served) {
      const Actor::Stop last = person.stops.back();
      const double time = 5 * served + 0.2 * (i - served);
      person.stops.insert(person.stops.end(), {{time, last.x, last.y}, {time + 1, last.x + 60, last.y + 6}});
    }
    person.stops.push_back({person.stops.back().time + 6, 1380, 420});
    scene.actors.push_back(person);
  }
  const Outcome outcome = Play(scene, kLine, random);
  return outcome.Crossings() == Counts{{"out person", 5}} && outcome.Tracks() == 5;
}

bool UTurns(Random& random) {
  const Actor before{{{0, -50, 200}, {4, 600, 200}, {8, -50, 200}}};
  const Actor beyond{{{0, -50, 500}, {5, 750, 500}, {10, -50, 500}}};
  const Outcome outcome = Play({11, 5, {before, beyond}}, kLine, random);
  return outcome.Tracks() == 2 && HappenedAt(outcome.Of("line_crossed"), {4.31, 5.69});
}

bool GroupsThatMeet(Random& random) {
  Scene scene{.seconds = 14};
  for (int i = 0; i < 4; ++i) scene.actors.push_back(Crossing(0.35 * i, Between(random, 138, 142), 380 + 25 * (i % 2)));
  for (int i = 0; i < 3; ++i) scene.actors.push_back(Crossing(0.4 * i, -Between(random, 148, 152), 430 + 20 * i));
  return Play(scene, kLine, random).Crossings() == Counts{{"in person", 3}, {"out person", 4}};
}

// The door is at x = 700, just past the line. One comes out a second after another has gone in.
bool Doorway(Random& random) {
  Scene scene{.seconds = 36};
  for (int i = 0; i < 3; ++i) {
    scene.actors.push_back({{{12.0 * i, -50, 400}, {12.0 * i + 5, 700, 400}}});
    scene.actors.push_back({{{12.0 * i + 6, 700, 400}, {12.0 * i + 11, -50, 400}}});
  }
  return Play(scene, kLine, random).Crossings() == Counts{{"in person", 3}, {"out person", 3}};
}

// The zone reaches the border, or a door. Each has left it before the next one enters.
bool OneAtATimeIsNoCrowd(Random& random) {
  Scene scene{.seconds = 32};
  for (int i = 0; i < 6; ++i)
    scene.actors.push_back({{{4.0 * i, 500, 400}, {4.0 * i + 6, i < 3 ? 1400.0 : 1150, 400}}});
  const Outcome outcome =
      Play(scene, "{type: zone, crowding: 2, polygon: [[0.62, 0], [1, 0], [1, 1], [0.62, 1]]}", random);
  return outcome.Of("crowding").empty() && HappenedAt(outcome.Of("zone_left"), {5.2, 9.2, 13.2, 18, 22, 26}, 0.35) &&
         outcome.CountIs(0, 13.8, 14.5);
}

bool WaitsAtTheBorderAndStepsOut(Random& random) {
  const Actor person{{{0, 800, 400}, {3, 1245, 400}, {10, 1245, 400}, {11, 1380, 400}}};
  const Outcome outcome =
      Play({16, 10, {person}}, "{type: zone, polygon: [[0.8, 0], [1, 0], [1, 1], [0.8, 1]]}", random);
  return outcome.CountIs(1, 3, 10) && outcome.CountIs(0, 11.6, 16) && HappenedAt(outcome.Of("zone_left"), {10.3}, 0.25);
}

bool RealCrowd(Random& random) {
  Scene scene{.seconds = 20};
  for (int i = 0; i < 3; ++i) {
    const double x = 750 - 110 * i;
    scene.actors.push_back(
        {{{2.0 * i, 148, 400}, {2.0 * i + (x - 148) / 150, x, 400}, {12, x, 400}, {16, x + 600, 400}}});
  }
  scene.actors[1].spells = {{6.5, 7.5}};
  const Outcome outcome =
      Play(scene, "{type: zone, crowding: 3, polygon: [[0.35, 0], [0.65, 0], [0.65, 1], [0.35, 1]]}", random);
  return HappenedAt(outcome.Of("crowding"), {8}) && HappenedAt(outcome.Of("crowding_ended"), {14.55}, 0.25);
}

bool FaintUntilPastTheLine(Random& random) {
  Actor person = Crossing(0, 150, 400);
  person.spells = {{0, 7, 0.15, 0.3}};
  const Outcome outcome = Play({11, 10, {person}}, std::string(kLine) + ", " + kZone, random);
  return HappenedAt(outcome.Of("line_crossed"), {4.93}) && HappenedAt(outcome.Of("zone_entered"), {3.65}) &&
         HappenedAt(outcome.Of("zone_left"), {6.21});
}

bool StandingJustInsideTheEdge(Random& random) {
  const Actor person{{{0, 100, 400}, {3, 460, 400}, {20, 460, 400}}};
  return StaysOne(Play({15, 10, {person}}, kZone, random), 7);
}

bool StrayBoxes(Random& random) {
  Scene scene;
  for (int i = 0; i < 120; ++i) {
    // Most last one frame, and some two.
    const double time = Between(random, 0.1, 10);
    const double x = Between(random, 100, 1180);
    const double y = Between(random, 100, 620);
    scene.actors.push_back({{{time, x, y}, {time + (i % 6 == 0 ? 0.2 : 0.1), x, y}}});
  }
  return Play(scene, std::string(kLine) + ", " + kZone, random).events.empty();
}

bool ArrivesBetweenRareFrames(Random& random) {
  const Actor car{{{12, 640, 400}, {200, 640, 400}}, "car", kCar, {{0, 200, 0.7, 0.9}}};
  return StaysOne(Play({150, 0.2, {car}}, kZone, random), 50);
}

bool CountedWhileItsLabelIsInDoubt(Random& random) {
  Actor car = Crossing(0, 300, 400, "car", kCar);
  car.mistakenFor = "truck";
  return Play({6, 5, {car}}, kZone, random).CountIs(1, 2.2, 2.8);
}

bool BayChangesHandsBriskly(Random& random) {
  Scene scene{.seconds = 50, .fps = 2};
  for (const double start : {0, 24}) {
    scene.actors.push_back(
        {{{start, -100, 400}, {start + 6, 640, 400}, {start + 20, 640, 400}, {start + 23, 1400, 400}}, "car", kCar});
  }
  const Outcome outcome = Play(scene, kZone, random);
  return outcome.Of("zone_entered").size() == 2 && outcome.CountIs(0, 23.5, 27) && outcome.CountIs(0, 47.5, 50);
}

bool AlongTheBorderPastAPillar(Random& random) {
  Actor person = Crossing(0, 150, 660);
  person.spells = {{4.3, 5.6}};
  const Outcome outcome =
      Play({11, 10, {person}}, "{type: count_line, from: [0.5, 0], to: [0.5, 1], anchor: center}", random);
  return outcome.Crossings() == Counts{{"out person", 1}};
}

bool WaitingForALiftIsNoLoitering(Random& random) {
  Scene scene{.seconds = 50};
  for (int i = 0; i < 3; ++i)
    scene.actors.push_back({{{16.0 * i, 190, 400}, {16.0 * i + 3, 640, 400}, {16.0 * i + 6, 640, 400}}});
  const Outcome outcome = Play(
      scene, "{type: zone, loitering: 8, crowding: 2, polygon: [[0.35, 0], [0.65, 0], [0.65, 1], [0.35, 1]]}", random);
  return HappenedAt(outcome.Of("zone_left"), {6, 22, 38}, 0.35) && outcome.CountIs(0, 14, 17) &&
         outcome.Of("loitering").empty() && outcome.Of("crowding").empty();
}

bool FromOneZoneIntoTheNext(Random& random) {
  const Actor person{{{0, 400, 400}, {4, 640, 400}, {4.5, 653, 400}, {12, 653, 400}}};
  const Outcome outcome =
      Play({10, 10, {person}},
           "{type: zone, zones: {a: [[0, 0], [0.5, 0], [0.5, 1], [0, 1]], b: [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}}",
           random);
  return HappenedAt(outcome.Of("zone_entered"), {0, 4}, 0.3);
}

struct Case {
  const char* name;
  bool (*isRight)(Random&);
};

class CountingScene : public testing::TestWithParam<Case> {};

TEST_P(CountingScene, ComesOutRight) {
  std::vector<int> wrong;
  for (int i = 0; i < 10; ++i) {
    const int seed = 10 * GTEST_FLAG_GET(random_seed) + i;
    Random random(seed);
    if (!GetParam().isRight(random)) wrong.push_back(seed);
  }
  RecordProperty("wrong", static_cast<int>(wrong.size()));
  EXPECT_LE(wrong.size(), 1U) << "wrong for the seeds " << testing::PrintToString(wrong);
}

#define SCENE(name) \
  Case {            \
    #name, &(name)  \
  }
INSTANTIATE_TEST_SUITE_P(, CountingScene,
                         testing::Values(SCENE(CarsCalledTrucks), SCENE(RiderAndBicycle), SCENE(FastCarsBothWays),
                                         SCENE(TrafficLight), SCENE(ParkedCarHiddenThrice), SCENE(SeatedAndHalfHidden),
                                         SCENE(StandingFromTheStart), SCENE(SignpostAmongPassers), SCENE(Queue),
                                         SCENE(UTurns), SCENE(GroupsThatMeet), SCENE(Doorway),
                                         SCENE(OneAtATimeIsNoCrowd), SCENE(WaitsAtTheBorderAndStepsOut),
                                         SCENE(RealCrowd), SCENE(FaintUntilPastTheLine),
                                         SCENE(StandingJustInsideTheEdge), SCENE(StrayBoxes),
                                         SCENE(ArrivesBetweenRareFrames), SCENE(CountedWhileItsLabelIsInDoubt),
                                         SCENE(BayChangesHandsBriskly), SCENE(AlongTheBorderPastAPillar),
                                         SCENE(WaitingForALiftIsNoLoitering), SCENE(FromOneZoneIntoTheNext)),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace MxBase
