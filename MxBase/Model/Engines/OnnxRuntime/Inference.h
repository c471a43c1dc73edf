#pragma once

#include "MxBase/Model/Engines/NetworkInputs.h"
#include "MxBase/Model/Engines/OnnxRuntime/Session.h"

namespace MxBase {

/// The memory in which a session finds the picture and leaves its outputs. This one is the host's.
class OnnxMemory {
 public:
  virtual ~OnnxMemory() = default;

  virtual const OrtMemoryInfo& Info() const { return HostMemoryInfo(); }
  /// The result is good until the next call.
  virtual OrtOwned<OrtValue> Convert(const Tensor& picture, const Shape& shape, OrtType type) {
    return Converted(picture, shape, type);
  }
  virtual void CopyOut(OrtValue& value, const Tensor& output) { CopyAsFloats(value, output); }
};

/// Runs a session on our own buffers, one run at a time.
class BoundSession {
 public:
  /// The outputs for which `inPlace` is set are written straight into the command's tensors. `memory` must outlive it.
  BoundSession(std::shared_ptr<const OnnxSession> session, const NetworkInputs& inputs, std::vector<bool> inPlace,
               OnnxMemory& memory);

  /// On a GPU it returns once the work is queued on the session's stream.
  void Run(const Command& command);
  /// Needs `inPlace` to be unset for all outputs.
  std::vector<Shape> ShapesFor(const Tensor& batch);

 private:
  std::vector<OrtOwned<OrtValue>> Infer(const Tensor& batch, std::span<const Tensor> outputs);

  std::shared_ptr<const OnnxSession> session_;
  OnnxMemory& memory_;
  size_t picture_;
  Shape shape_;
  std::vector<bool> inPlace_;
  OrtOwned<OrtRunOptions> options_;
  OrtOwned<OrtIoBinding> binding_;
};

}  // namespace MxBase
