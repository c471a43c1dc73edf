#pragma once

#include <functional>
#include <vector>

#include "MxBase/Analytics/Pacer.h"
#include "MxBase/Analytics/Waypoint.h"
#include "MxBase/Core/Mapping.h"
#include "MxBase/Pipeline/Result.h"
#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

class Lookahead;
class SharedModel;

/// A line or a zone, in the source's pixels, for `draw`.
struct Outline {
  std::string name;
  std::vector<Point> points;  ///< Two for a line.
};

/// A result in the making. Copies are cheap: they share pixels and tensors, which nobody may change.
struct Frame : Result {
  /// What a source leaves for the decode stage, which works on many frames at once: it gives the upright picture.
  std::function<Image(Stream&)> finishDecoding;
  /// Whether time jumped, or the source was away, before this frame.
  bool afterDiscontinuity = false;
  /// The source's usual time between frames.
  double interval = 0.04;
  /// Where it lies on the source's tapes: the packets up to it, and its time there.
  int64_t tapePackets = 0;
  double tapeTime = 0;

  /// One picture in both memories, so that it crosses to or from a separate card only once. It goes stale when a stage
  /// replaces `picture`.
  struct Mirror {
    Tensor firstPlaneOnCard;
    Image onHost;
  } mirror;

  /// Where a point of the source lies in `picture`.
  Mapping toPicture;

  /// A model's input, or after `infer` its outputs.
  std::vector<Tensor> tensors;
  /// Where a point of the source lies in the model's input.
  Mapping toTensor;
  /// The specialized model that the tensors are for or from, if any.
  SharedModel* specialized = nullptr;

  /// The detectors that have left it out, by name.
  std::map<std::string, Rest, std::less<>> resting;
  /// For the tracker to fill in, by the name of the detector that asks.
  std::map<std::string, std::shared_ptr<TrackerOutlook>> outlooks;

  /// Between the parts of a cascade: an entry for each object that it looks within.
  struct Turn {
    bool due = true;
    std::optional<Findings> findings;
  };
  std::optional<std::vector<Turn>> turns;

  /// Between the parts of `redact`.
  std::shared_ptr<Lookahead> lookahead;
  /// Whether `picture` has been through it.
  bool redacted = false;

  /// Whether a tracker has seen it, and which of its tracks have just ended for good.
  bool tracked = false;
  std::vector<int64_t> endedTracks;
  /// For the few tracks that have any.
  std::map<int64_t, TrackNews> trackNews;
  /// The detector's own words on the objects that a tracker has smoothed, relabelled or merged, or that a filter found
  /// too weak, so that `redact` misses none.
  std::vector<Object> overruled;
  std::vector<std::shared_ptr<const std::vector<Outline>>> outlines;
};

/// The labels that one stage finds, tracks and removes.
struct ObjectEffects {
  std::vector<std::string> finds;
  /// The interval at which it finds them, if it may rest.
  std::optional<double> rests;
  std::vector<std::string> tracks;
  std::vector<std::string> removes;
};

/// What a frame looks like at one point of the graph, without any data.
struct FrameShape {
  enum class Tensors { None, ModelInput, ModelOutput };

  /// A line or a zone.
  struct Counter {
    std::string name;
    std::vector<std::string> sources;  ///< All, if it is empty.
    bool operator==(const Counter&) const = default;
  };

  ImageDesc picture;
  Tensors role = Tensors::None;
  std::vector<TensorDesc> tensors;
  std::shared_ptr<SharedModel> model;  ///< The one that gave the outputs.
  SharedModel* specialized = nullptr;
  /// The labels that its objects can have, if models have found them.
  std::vector<std::string> labels;
  std::multimap<std::string, int> classIds;
  /// Those that applications' stages give.
  std::vector<std::string> customLabels;
  bool tracked = false;
  /// Set between the parts of a detector that may rest: its `interval`, which is endless for `auto`.
  std::optional<double> nextRests;
  /// What the stage itself does to objects.
  ObjectEffects effects;
  std::vector<std::string> associated;
  std::vector<Counter> lines;
  std::vector<Counter> zones;
  /// What the stage launches, for the tuner.
  std::vector<OpProblem> problems;
};

}  // namespace MxBase
