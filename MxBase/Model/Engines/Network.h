#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "MxBase/Core/Geometry.h"
#include "MxBase/Core/Port.h"
#include "MxBase/Runtime/Command.h"

namespace MxBase {

/// A model file as it was saved. An axis that it leaves open has the extent -1.
struct ModelFileInfo {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::map<std::string, std::string> metadata;
  /// By name. Only for an ONNX file.
  std::map<std::string, Shape> weights{};
};

/// Throws, naming the cause, if the file is cut short, is no model, or has an operator that is not supported.
ModelFileInfo InspectModelFile(const std::filesystem::path& weights);

/// The characters that a reader of text has in its metadata. Throws if it has none.
std::vector<std::string> CharactersOf(const std::filesystem::path& weights);

/// How a model file is to be fed.
struct NetworkSpec {
  std::filesystem::path weights;
  /// Set if the weights are a bare checkpoint, whose graph we build.
  std::string architecture;
  /// One picture, with no batch axis. The network converts it if the file takes another element type.
  TensorDesc picture;
  /// For a file that leaves that axis open.
  int batch = 1;
  /// By name, the values of every input but the picture. They are repeated for each picture of a batch.
  std::map<std::string, std::vector<double>> constants;
  /// Where it runs, if not on the CPU.  The engine must be one that can.
  std::optional<Device> gpu;
};

/// What a pipeline lets a network assume.
struct Specialization {
  Size size;
  /// Of NetworkSpec::picture.
  bool channelsLast = false;
  /// The family of the one decoder that reads the outputs, if it reads them in their order, and its classes.
  std::string decoder;
  int64_t classes = 0;
};

/// A model file as an inference engine has read it, with one input and every axis settled. Thread-safe.
class Network {
 public:
  virtual ~Network() = default;

  /// NetworkSpec::picture behind a batch axis.
  virtual const TensorDesc& Input() const = 0;
  /// All are float32. Where the data decide the length of an axis, it has a fixed capacity and is padded with zeros.
  virtual const std::vector<Port>& Outputs() const = 0;

  /// How many pictures one run takes, and the outputs for one of them.
  int BatchSize() const { return static_cast<int>(Input().shape[0]); }
  std::vector<Port> OutputsOfOne() const {
    std::vector<Port> outputs = Outputs();
    for (Port& output : outputs) output.desc.shape[0] /= BatchSize();
    return outputs;
  }
  /// As in "OpenVINO 2026.5.1".
  virtual std::string Engine() const = 0;
  /// What `precision` (auto, fp32 or bf16) comes to on this machine.
  virtual std::string ResolvePrecision(const std::string& precision) const = 0;
  /// Whether all compiled copies use one set of weights, and borrow their threads from the idle workers.
  virtual bool SharesWeights() const { return false; }
  /// Takes a while. Unlike other kernels, the result must not run on two streams at once; its tensors are contiguous.
  virtual std::shared_ptr<const Kernel> Compile(const std::string& precision, int threads) const = 0;

  virtual bool Specializes() const { return false; }
  /// A copy that takes pictures of that size, channels last, and does less work for the same results. Null if the
  /// engine cannot, or if the graph does not allow that size.
  virtual std::unique_ptr<Network> Specialize(const Specialization& /*wanted*/) const { return nullptr; }
  /// What that did, for `explain`.
  virtual std::vector<std::string> Rewrites() const { return {}; }

  /// The name of its engine in the table, and why the default one passed the model on, if it did.
  std::string engineKey;
  std::string whyPassedOn;
};

/// A run of a specialized network may leave out the boxes that score less than its command says. By default that is 0.
void SetLeastScore(Command& command, float score);
float LeastScoreOf(const Command& command);

/// With no `engine`, it is the first that takes the model. Throws, with both shapes, if the file cannot be fed so.
std::unique_ptr<Network> ReadNetwork(const std::string& engine, const NetworkSpec& spec);

}  // namespace MxBase
