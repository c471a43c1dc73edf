#pragma once

#include <mutex>

#include "MxBase/Model/Engines/Native/Program.h"
#include "MxBase/Model/Engines/Network.h"
#include "MxBase/Model/Engines/NetworkInputs.h"

namespace MxBase::Native {

struct OnnxModel;

class NativeNetwork final : public Network {
 public:
  /// Throws Unsupported, naming the layer, if the model is not for this engine.
  NativeNetwork(std::shared_ptr<const OnnxModel> model, const NetworkSpec& spec);
  NativeNetwork(const NativeNetwork& general, const Specialization& wanted);

  const TensorDesc& Input() const override { return inputs_.batch; }
  const std::vector<Port>& Outputs() const override { return outputs_; }
  std::string Engine() const override;
  std::string ResolvePrecision(const std::string& precision) const override;
  bool SharesWeights() const override { return true; }
  std::shared_ptr<const Kernel> Compile(const std::string& precision, int threads) const override;
  bool Specializes() const override { return true; }
  std::unique_ptr<Network> Specialize(const Specialization& wanted) const override;
  std::vector<std::string> Rewrites() const override { return rewrites_; }

  const Net& GetNet() const { return net_; }
  std::shared_ptr<const Program> ProgramFor(const std::string& precision) const;

 private:
  void Build(Id picture, bool partialCells);

  std::shared_ptr<const OnnxModel> model_;
  const KernelSet& kernels_;
  NetworkInputs inputs_;
  Net net_;
  std::vector<Port> outputs_;
  std::vector<std::string> rewrites_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Program>> programs_;
};

}  // namespace MxBase::Native
