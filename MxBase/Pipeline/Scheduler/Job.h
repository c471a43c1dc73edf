#pragma once

#include <climits>
#include <memory>
#include <optional>
#include <vector>

#include "MxBase/Pipeline/Graph/Graph.h"
#include "MxBase/Pipeline/Sources/Source.h"
#include "MxBase/Pipeline/Summary.h"
#include "MxBase/Runtime/StreamLease.h"

namespace MxBase {

/// A source while the scheduler runs it.
struct Feed {
  /// What one node keeps for it.
  struct Seat {
    std::map<std::type_index, std::shared_ptr<void>> states;
    uint64_t eventsRaised = 0;
    int64_t timerPeriod = 0;
    /// The tracks that ended in failed frames, which the node has not seen.
    std::vector<int64_t> missedEnds;
  };

  size_t id = 0;
  SourceSpec spec;
  std::unique_ptr<Source> source;
  /// For each node.
  std::vector<bool> actedOn;
  std::vector<bool> previewedBy;
  std::vector<Seat> seats;
  std::string eventSeed;

  // The scheduler's mutex guards the rest.
  SourceSummary summary;
  double progress = 0;
  double secondsHeld = 0;
  uint64_t jobsMade = 0;
  int64_t framesRead = 0;
  double lastTime = 0;
  std::optional<Timestamp> lastTimestamp;
  int credits = 0;
  uint64_t lastServed = 0;
  bool reading = false;
  bool stopping = false;
  bool ended = false;  ///< Its last job has been made.

  bool IsDerived() const { return spec.kind == SourceSpec::Kind::Derived; }
};

/// One frame, or one of a source's other readings, on its way through the nodes. It visits them one after another, even
/// where the graph branches: joins are then trivial, and the parallel work comes from other frames.
class Job {
 public:
  /// `consumers` gives, for each node, how many nodes read its output.
  Job(std::shared_ptr<Feed> from, Reading reading, std::vector<int> consumers);

  /// Makes `frame` the input of the current node: the union of what its inputs gave.
  void TakeInput(const Graph& graph);
  /// Keeps `frame` as the current node's output, and moves on to the next node.
  void GiveOutput();
  /// What the current node, an ordered one, must hear before the frame.
  std::vector<Notice> TakeNotices(const Contract& contract);
  /// Whether the current node has a frame to process.
  bool IsProcessed() const { return IsProcessedAt(node); }
  bool IsProcessedAt(size_t place) const {
    if (kind == Reading::Kind::Preview) return !failure && feed->previewedBy[place];
    return kind == Reading::Kind::Frame && !failure && feed->actedOn[place] && (place < skipFrom || place >= skipTo);
  }

  std::shared_ptr<Feed> feed;
  Reading::Kind kind;
  std::optional<int64_t> number;  ///< Its frame's.
  /// Its latency counts from here.
  std::chrono::steady_clock::time_point origin;
  uint64_t sequence = 0;  ///< Within its feed.
  double time;
  size_t node = 0;
  size_t skipFrom = 0;
  size_t skipTo = 0;
  std::vector<std::function<void()>> whenThrough;
  int mostFollowers = INT_MAX;
  Frame frame;
  /// Between two stages it is set only while commands of the frame may still be running.
  std::optional<StreamLease> stream;
  /// The picture that the run's observer will get, and where a point of the source lies in it.
  std::pair<Image, Mapping> observed;
  /// Set once a stage has failed it. It is what the application then gets.
  std::optional<Result> failure;
  /// Its place in the order that the last stage across sources gave it.
  uint64_t ticket = 0;
  /// The trip through the nodes holds it once, and each piece of offloaded work once more.
  int holds = 1;
  int64_t objects = 0;
  bool asleep;
  /// Whether the current node has heard what comes with it, which a postponed visit must not tell again.
  bool announced = false;
  /// The rest of the batch that it takes through the current node.
  std::vector<std::shared_ptr<Job>> companions;
  /// The job during which a stage made it.
  std::shared_ptr<Job> parent;

 private:
  std::vector<Frame> outputs_;
  std::vector<int> consumersLeft_;
};

using JobPointer = std::shared_ptr<Job>;

}  // namespace MxBase
