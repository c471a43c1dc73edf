#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "MxBase/Pipeline/Result.h"

namespace MxBase {

/// Someone or something in a picture of 1280x720. It exists from its first stop to its last.
struct Actor {
  struct Stop {
    double time;
    double x;  ///< Of its center.
    double y;
  };
  struct Spell {
    double from;
    double to;
    /// In place of its usual scores. With 0 it is not found at all.
    double lowest = 0;
    double highest = 0;
  };

  std::vector<Stop> stops;
  std::string label = "person";
  Size size{70, 190};
  std::vector<Spell> spells{};
  /// What the detector calls it in a fifth of the frames, and sometimes as well.
  std::string mistakenFor{};
};

/// What an ordinary detector would make of some actors: it scores them 0.4 to 0.8, is off by 2% at each edge, misses
/// one box in twenty, and loses whoever is mostly behind another of the same label or outside the picture.
struct Scene {
  double seconds = 10;
  double fps = 10;
  std::vector<Actor> actors;
};

struct Outcome {
  struct Event {
    std::string type;
    double time;
    Params fields;
  };

  std::vector<Event> Of(const std::string& type) const;
  /// How many crossings there were of each kind, such as "in car".
  std::map<std::string, int> Crossings() const;
  /// Whether the one zone had this count in every frame between two times.
  bool CountIs(int64_t count, double from, double to) const;
  size_t Tracks() const;

  std::vector<Result> frames;
  std::vector<Event> events;
};

/// Replays a scene through `track` and further stages, which are the entries of a YAML list.
Outcome Play(const Scene& scene, const std::string& stages, std::mt19937& random);

}  // namespace MxBase
