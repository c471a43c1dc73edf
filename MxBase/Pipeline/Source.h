#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "MxBase/Pipeline/Frame.h"

namespace MxBase {

/// One source, after folders and globs have been listed.
struct SourceSpec {
  enum class Kind { Video, Images };

  std::string name;
  /// The name under `sources:` that it comes from. A folder gives several sources with the same one.
  std::string group;
  Kind kind = Kind::Video;
  std::string uri;
  std::vector<std::string> files;
  /// The keys that it sets itself, on top of those of the decode stage.
  Params keys;
  /// A live source has no end and never waits for the pipeline.
  bool live = false;
};

struct Reading {
  enum class Kind {
    Nothing,
    Frame,
    Event,  ///< Events that belong to no frame.
    End,
  };

  Kind kind = Kind::End;
  Frame frame;
};

/// Gives frames to the scheduler, which calls Read on a worker, never two at once, and only when it is ready.
class Source {
 public:
  virtual ~Source() = default;

  /// `wake` tells the scheduler that Ready may have become true. The caller must hold no lock that Ready takes.
  virtual void Start(const std::function<void()>& /*wake*/) {}
  virtual bool Ready() const { return true; }
  /// What it throws ends the source as failed.
  virtual Reading Read() = 0;
  /// From 0 to 1. Called right after Read.
  virtual double Progress() const { return 0; }
};

/// Opens nothing yet: the first Read does.
std::unique_ptr<Source> MakeSource(const SourceSpec& spec, const Device& device);

}  // namespace MxBase
