#include "MxBase/Pipeline/Job.h"

#include <algorithm>

namespace MxBase {
namespace {

// One branch may have learned more of an object than another.
void Enrich(const Object& other, Object& into) {
  if (other.track && !into.track) {
    into.track = other.track;
    into.box = other.box;
  }
  if (!into.owner) into.owner = other.owner;
  if (!into.speed) into.speed = other.speed;
  AddMissing(other.with, into.with);
}

void Merge(const Frame& other, Frame& into) {
  for (const Object& object : other.objects) {
    const auto known = std::ranges::find_if(into.objects, [&](const Object& own) {
      return own.number == object.number && own.stage == object.stage && own.label == object.label;
    });
    known != into.objects.end() ? Enrich(object, *known) : into.objects.push_back(object);
  }
  into.lines.insert(other.lines.begin(), other.lines.end());
  into.zones.insert(other.zones.begin(), other.zones.end());
  into.tracked |= other.tracked;
  AddMissing(other.endedTracks, into.endedTracks);
  AddMissing(other.outlines, into.outlines);
  for (const ResultEvent& event : other.events) {
    auto known = std::ranges::find(into.events, event.id, &ResultEvent::id);
    if (known == into.events.end()) known = into.events.insert(known, event);
    for (const auto& [key, value] : event.fields.All()) {
      if (!known->fields.Has(key)) known->fields.Set(key, value);
    }
  }
}

}  // namespace

Job::Job(std::shared_ptr<Feed> from, Reading reading, std::vector<int> consumers)
    : feed(std::move(from)),
      kind(reading.kind),
      time(reading.frame.time),
      frame(std::move(reading.frame)),
      outputs_(consumers.size()),
      consumersLeft_(std::move(consumers)) {
  frame.source = feed->spec.name;
}

void Job::TakeInput(const Graph& graph) {
  const std::vector<size_t>& inputs = graph[node].inputs;
  for (const size_t input : inputs) {
    const bool lastUse = --consumersLeft_[input] == 0;
    if (input != inputs.front()) {
      Merge(outputs_[input], frame);
    } else if (lastUse) {
      frame = std::move(outputs_[input]);
    } else {
      frame = outputs_[input];
    }
    if (lastUse) outputs_[input] = {};
  }
}

void Job::GiveOutput() {
  objects = std::ssize(frame.objects);
  if (consumersLeft_[node] > 0) outputs_[node] = std::move(frame);
  frame = {};
  announced = false;
  ++node;
}

}  // namespace MxBase
