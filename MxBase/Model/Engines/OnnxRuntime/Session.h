#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "MxBase/Core/Port.h"
#include "MxBase/Model/Engines/OnnxRuntime/Values.h"

namespace MxBase {

/// A model that ONNX Runtime has read and optimized. Any number of threads can run it at once.
class OnnxSession {
 public:
  struct Cuda {
    int ordinal = 0;
    bool allowsTf32 = true;
    /// The cudaStream_t on which all its runs are queued. It must outlive the session.
    void* stream = nullptr;
  };

  struct Options {
    /// With one, a run stays on the thread that calls it.
    int threads = 1;
    /// Extents for open axes of the inputs, by the names that the file gives those axes.
    std::map<std::string, int64_t> axes;
    std::optional<Cuda> cuda;
  };

  struct Ports {
    std::vector<Port> ports;
    std::vector<OrtType> types;
    std::vector<std::vector<std::string>> axisNames;
  };

  OnnxSession(const std::filesystem::path& weights, const Options& options);

  const Ports& Inputs() const { return inputs_; }
  const Ports& Outputs() const { return outputs_; }
  std::map<std::string, std::string> Metadata() const;

  OrtSession* Handle() const { return session_.get(); }

 private:
  OrtOwned<OrtSession> session_;
  Ports inputs_;
  Ports outputs_;
};

}  // namespace MxBase
