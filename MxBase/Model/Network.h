#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "MxBase/Model/ModelCard.h"
#include "MxBase/Runtime/Command.h"

namespace MxBase {

/// A model file as an inference engine has read it. Thread-safe.
class Network {
 public:
  virtual ~Network() = default;

  virtual const TensorDesc& Input() const = 0;
  virtual const std::vector<TensorDesc>& Outputs() const = 0;

  /// How many pictures one run takes, and the outputs for one of them.
  int BatchSize() const { return static_cast<int>(Input().shape[0]); }
  std::vector<TensorDesc> OutputsOfOne() const {
    std::vector<TensorDesc> outputs = Outputs();
    for (TensorDesc& output : outputs) output.shape[0] /= BatchSize();
    return outputs;
  }
  /// What `precision` (auto, fp32 or bf16) comes to on this machine.
  virtual std::string ResolvePrecision(const std::string& precision) const = 0;
  /// Takes a while. Unlike other kernels, the result must not run on two streams at once; its tensors are contiguous.
  virtual std::shared_ptr<const Kernel> Compile(const std::string& precision, int threads) const = 0;
};

/// Axes that the file leaves open are set to fit the card's preprocessing and batch.
std::unique_ptr<Network> ReadWithOpenVino(const std::filesystem::path& weights, const ModelCard& card);

}  // namespace MxBase
