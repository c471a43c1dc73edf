#pragma once

#include <functional>
#include <memory>

#include "MxBase/Pipeline/Frame.h"
#include "MxBase/Pipeline/SourceSpec.h"
#include "MxBase/Pipeline/Summary.h"
#include "MxBase/Runtime/Stream.h"

namespace MxBase {

/// An attachment: what a source leaves for the first stage, which works on many frames at once.
struct PendingDecode {
  /// Gives the upright picture.
  std::function<Image(Stream&)> finish;
};

/// An attachment: where a frame lies on its source's tapes.
struct TapePlace {
  int64_t packets = 0;
  double time = 0;
};

struct Reading {
  enum class Kind {
    Nothing,
    Frame,
    Event,    ///< Events that belong to no frame.
    Preview,  ///< A picture from further on, for the stages up to the tracker.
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

  /// Whether the next Read must wait until all its readings have been through the stages.
  virtual bool WaitsForStages() const { return false; }
  /// Gets each frame and preview after the last stage, beside the other calls.
  virtual void Hear(const Frame& /*frame*/) {}
  /// Before each Read of a live source: whether someone is looking at its pictures.
  virtual void SetWatched(bool /*watched*/) {}

  /// These are called right after Read. Progress goes from 0 to 1.
  virtual double Progress() const { return 0; }
  /// The length of the video that it holds back in its sleep.
  virtual double SecondsHeld() const { return 0; }
  virtual void Report(SourceSummary& /*summary*/) const {}
};

SourceSummary SummaryOf(const SourceSpec& spec, SourceSummary::Status status);

/// Opens nothing yet: Start or the first Read does.
std::unique_ptr<Source> MakeSource(const SourceSpec& spec, const Device& device);

}  // namespace MxBase
