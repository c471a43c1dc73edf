#include "MxBase/Pipeline/Scheduler/Job.h"

#include <algorithm>

namespace MxBase {
namespace {

void Merge(const Attributes& other, Attributes& into) {
  into.classes.insert(other.classes.begin(), other.classes.end());
  into.texts.insert(other.texts.begin(), other.texts.end());
  into.masks.insert(other.masks.begin(), other.masks.end());
  if (into.embedding.empty()) into.embedding = other.embedding;
}

void Merge(const std::vector<Object>& others, std::vector<Object>& into) {
  if (others.empty()) return;
  std::multimap<int, size_t> byNumber;
  for (size_t i = 0; i < into.size(); ++i) byNumber.emplace(into[i].number, i);
  for (const Object& other : others) {
    const auto [first, last] = byNumber.equal_range(other.number);
    const auto same = std::find_if(first, last, [&](const auto& entry) {
      const Object& object = into[entry.second];
      // A tracker in one branch may have relabelled it.
      return object.stage == other.stage &&
             (object.label == other.label || object.track.has_value() != other.track.has_value());
    });
    if (same == last) {
      into.push_back(other);
      continue;
    }
    Object* own = &into[same->second];
    // One branch may have learned more of an object than another.
    if (other.track && !own->track) {
      own->track = other.track;
      own->box = other.box;
      own->label = other.label;
      own->classId = other.classId;
    }
    if (!own->owner) own->owner = other.owner;
    if (!own->speed) own->speed = other.speed;
    AddMissing(other.with, own->with);
    Merge(other.attributes, own->attributes);
    Merge(other.objects, own->objects);
  }
}

void Merge(const Frame& other, Frame& into) {
  Merge(other.objects, into.objects);
  Merge(other.attributes, into.attributes);
  into.lines.insert(other.lines.begin(), other.lines.end());
  into.zones.insert(other.zones.begin(), other.zones.end());
  into.resting.insert(other.resting.begin(), other.resting.end());
  into.outlooks.insert(other.outlooks.begin(), other.outlooks.end());
  into.tracked |= other.tracked;
  AddMissing(other.endedTracks, into.endedTracks);
  into.trackNews.insert(other.trackNews.begin(), other.trackNews.end());
  Merge(other.overruled, into.overruled);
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
      number(reading.frame.frame),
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

void Job::CarryEndedTracks() {
  std::vector<int64_t>& missed = feed->missedEnds[node];
  if (failure) {
    missed.insert(missed.end(), frame.endedTracks.begin(), frame.endedTracks.end());
  } else if (IsProcessed()) {
    AddMissing(std::exchange(missed, {}), frame.endedTracks);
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
