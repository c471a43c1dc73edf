#pragma once

#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/Stream.h"
#include "MxBase/Runtime/StreamState.h"

namespace MxBase {

/// Sole use of one of the device's shared streams. A failure clears when the lease ends, so it harms no later user.
class StreamLease {
 public:
  explicit StreamLease(const Device& device) : stream_(device, device.State().TakeSharedStream()) {}
  StreamLease(const StreamLease&) = delete;
  StreamLease& operator=(const StreamLease&) = delete;
  ~StreamLease() {
    const std::shared_ptr<StreamBackend>& backend = stream_.State().backend;
    backend->Finish();
    backend->ClearFailure();
    stream_.GetDevice().State().ReturnSharedStream(backend);
  }

  Stream& operator*() { return stream_; }
  Stream* operator->() { return &stream_; }

 private:
  Stream stream_;
};

}  // namespace MxBase
