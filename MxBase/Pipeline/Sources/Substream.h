#pragma once

#include <mutex>

#include "MxBase/Pipeline/Sources/PacketQueue.h"
#include "MxBase/Pipeline/Sources/Source.h"

// A camera whose frames come from its sub-stream, and whose clips come from its main stream.
namespace MxBase {

/// The source to read the frames from, which has no tapes. Throws if `substream` does not suit the camera.
SourceSpec SubstreamOf(const SourceSpec& camera);

/// Knows how far the main stream's tapes have come. The two streams share no clock, so they are matched by when their
/// packets arrive. Thread-safe.
class MainStream {
 public:
  explicit MainStream(std::string source) : source_(std::move(source)) {}

  /// Takes each delivery of the main stream, after its tapes.
  void Note(const Delivery& delivery);
  /// Where a packet of the sub-stream, which has just come, lies on those tapes. It counts no packets while the main
  /// stream is down.
  TapeMark MarkOf(const Delivery& delivery) const;

 private:
  std::string source_;
  mutable std::mutex mutex_;
  TapeMark mark_;
  Delivery::Clock::time_point arrival_;
  std::string whyDown_;
};

}  // namespace MxBase
