#pragma once

#include "MxBase/Pipeline/Graph/Graph.h"

namespace MxBase {

/// Looks on at a run without taking part in it. Its calls must neither block nor throw.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// Nothing can refuse the run any more.
  virtual void OnStart() = 0;
  virtual bool WantsPictureOf(const Node& node) const = 0;
  /// Whether someone is looking at that live source, which then stays awake.
  virtual bool IsWatching(const std::string& source) const = 0;
  /// These two run on workers after the last stage, in order within each source. `picture` is as the last wanted node
  /// that acted on the frame left it.
  virtual void OnFrame(const Frame& frame, const Image& picture, const Mapping& toPicture) = 0;
  virtual void OnEvents(const Result& result) = 0;
  virtual void OnSourceClosed(const SourceSummary& source) = 0;
};

}  // namespace MxBase
