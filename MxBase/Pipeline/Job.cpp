#include "MxBase/Pipeline/Job.h"

#include <algorithm>

namespace MxBase {
namespace {

void Merge(const Frame& other, Frame& into) {
  const std::span<const Object> known = into.objects;
  std::vector<Object> added;
  for (const Object& object : other.objects) {
    if (std::ranges::find(known, object) == known.end()) added.push_back(object);
  }
  into.objects.insert(into.objects.end(), added.begin(), added.end());
  for (const ResultEvent& event : other.events) {
    if (std::ranges::find(into.events, event.id, &ResultEvent::id) == into.events.end()) into.events.push_back(event);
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
