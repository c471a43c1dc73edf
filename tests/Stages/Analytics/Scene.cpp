#include "tests/Stages/Analytics/Scene.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "MxBase/Pipeline/Pipeline.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

constexpr Size kPicture{1280, 720};

std::optional<Box> BoxAt(const Actor& actor, double time) {
  const auto next = std::ranges::upper_bound(actor.stops, time, {}, &Actor::Stop::time);
  if (next == actor.stops.begin() || next == actor.stops.end()) return std::nullopt;
  const Actor::Stop& last = *std::prev(next);
  const double share = (time - last.time) / (next->time - last.time);
  const auto x = static_cast<float>(std::lerp(last.x, next->x, share) - actor.size.width / 2.0);
  const auto y = static_cast<float>(std::lerp(last.y, next->y, share) - actor.size.height / 2.0);
  return Box{x, y, x + static_cast<float>(actor.size.width), y + static_cast<float>(actor.size.height)};
}

// Who stands lower in the picture is nearer.
double HiddenShare(const Scene& scene, const Actor& actor, const Box& box, double time) {
  double share = 0;
  for (const Actor& other : scene.actors) {
    const std::optional<Box> nearer = other.label == actor.label ? BoxAt(other, time) : std::nullopt;
    if (nearer && nearer->y1 > box.y1) share = std::max<double>(share, Intersection(*nearer, box).Area() / box.Area());
  }
  return share;
}

std::vector<Object> Detect(const Scene& scene, double time, std::mt19937& random) {
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const auto blurred = [&](const Box& box) {
    const auto off = [&](float length) { return std::normal_distribution(0.0F, 0.02F * length)(random); };
    return Intersection(
        {box.x0 + off(box.Width()), box.y0 + off(box.Height()), box.x1 + off(box.Width()), box.y1 + off(box.Height())},
        BoxAround(kPicture));
  };
  std::vector<Object> objects;
  for (const Actor& actor : scene.actors) {
    const std::optional<Box> box = BoxAt(actor, time);
    if (!box || between(0, 1) < 0.05) continue;
    double score = between(0.4, 0.8);
    for (const Actor::Spell& spell : actor.spells) {
      if (time >= spell.from && time < spell.to) score = between(spell.lowest, spell.highest);
    }
    const double hidden = HiddenShare(scene, actor, *box, time);
    const Box seen = blurred(*box);
    if (score == 0 || hidden > 0.7 || seen.Area() < 0.3 * box->Area()) continue;
    const bool mistaken = !actor.mistakenFor.empty() && between(0, 1) < 0.2;
    objects.push_back(
        {seen, static_cast<float>(score * (1 - hidden / 3)), 0, mistaken ? actor.mistakenFor : actor.label});
    if (!actor.mistakenFor.empty() && between(0, 1) < 0.3)
      objects.push_back(
          {blurred(*box), static_cast<float>(between(0.1, 0.5)), 0, mistaken ? actor.label : actor.mistakenFor});
  }
  return objects;
}

}  // namespace

std::vector<Outcome::Event> Outcome::Of(const std::string& type) const {
  std::vector<Event> chosen;
  std::ranges::copy_if(events, std::back_inserter(chosen), [&](const Event& event) { return event.type == type; });
  return chosen;
}

std::map<std::string, int> Outcome::Crossings() const {
  std::map<std::string, int> counts;
  for (const Event& event : Of("line_crossed"))
    ++counts[event.fields.Text("direction") + " " + event.fields.Text("label")];
  return counts;
}

bool Outcome::CountIs(int64_t count, double from, double to) const {
  return std::ranges::all_of(frames, [&](const Result& frame) {
    return frame.time < from || frame.time > to || frame.zones.begin()->second.count == count;
  });
}

size_t Outcome::Tracks() const {
  std::set<int64_t> tracks;
  for (const Result& frame : frames) {
    for (const Object& object : frame.objects) {
      if (object.track) tracks.insert(*object.track);
    }
  }
  return tracks.size();
}

Outcome Play(const Scene& scene, const std::string& stages, std::mt19937& random) {
  std::string lines;
  for (int frame = 0; frame < scene.seconds * scene.fps; ++frame) {
    const double time = frame / scene.fps;
    lines += ToJson({.source = "scene",
                     .frame = frame,
                     .time = time,
                     .size = kPicture,
                     .objects = Detect(scene, time, random)}) +
             "\n";
  }
  const Scratch scratch;
  scratch.Write("scene.jsonl", lines);
  Pipeline pipeline = Pipeline::FromText(
      fmt::format("{{sources: {{scene: {{detections: scene.jsonl}}}}, stages: [{{type: track}}, {}]}}", stages));
  Outcome outcome;
  pipeline.OnResult([&](const Result& result) {
    if (result.frame) outcome.frames.push_back(result);
    for (const ResultEvent& event : result.events)
      outcome.events.push_back({event.type, result.time - event.delay, event.fields});
  });
  if (pipeline.Run().frames != std::ssize(outcome.frames) || outcome.frames.empty())
    throw std::runtime_error("the scene was not played");
  return outcome;
}

}  // namespace MxBase
