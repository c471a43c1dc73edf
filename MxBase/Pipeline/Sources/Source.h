#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "MxBase/Pipeline/Frame.h"
#include "MxBase/Pipeline/Summary.h"

namespace MxBase {

class PacketTape;
class PushQueue;

/// One source, after folders and globs have been listed.
struct SourceSpec {
  enum class Kind {
    Video,
    Images,
    Camera,  ///< A URL or a device.
    Pushed,
    Replay,   ///< Saved detections, with no pixels.
    Derived,  ///< The frames that the stage of its name makes.
  };

  std::string name;
  /// The name under `sources:` that it comes from. A folder gives several sources with the same one.
  std::string group;
  Kind kind = Kind::Video;
  std::string uri;
  std::vector<std::string> files;
  /// The keys that it sets itself, on top of those of the decode stage.
  Params keys;
  /// Its frames come when they come, so nothing waits for them.
  bool live = false;
  std::shared_ptr<PushQueue> pushed;
  /// Where a video's or camera's packets go too, by the name of the stage that needs them.
  std::map<std::string, std::shared_ptr<PacketTape>> tapes;

  /// Whether it ends by itself, and loses nothing by waiting for its turn.
  bool CanQueue() const { return !live && !(keys.Has("loop") && keys.Flag("loop")); }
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
  /// May come at any time, even without Start, and must not block. After it, Read is called only for frames owed.
  virtual void Stop() {}
  virtual bool Ready() const { return true; }
  virtual bool OwesFrames() const { return false; }
  /// What it throws ends the source as failed.
  virtual Reading Read() = 0;

  /// Both are called right after Read. Progress goes from 0 to 1.
  virtual double Progress() const { return 0; }
  virtual void Report(SourceSummary& /*summary*/) const {}
};

SourceSummary SummaryOf(const SourceSpec& spec, SourceSummary::Status status);

/// Opens nothing yet: Start or the first Read does.
std::unique_ptr<Source> MakeSource(const SourceSpec& spec, const Device& device);

}  // namespace MxBase
