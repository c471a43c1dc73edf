#include "MxBase/Model/Verify/LayerCheck.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/Engines/Native/NativeNetwork.h"
#include "MxBase/Model/Graph/Onnx/OnnxModel.h"
#include "MxBase/Model/Graph/Onnx/OnnxNode.h"
#include "MxBase/Model/Verify/OutputCheck.h"

namespace MxBase {
namespace {

struct Compared {
  std::string name;
  bool followsRanking = false;
};

// Values that are equal but for rounding may be ranked in either order.
std::vector<bool> FollowRankings(const Native::Net& net) {
  std::vector<bool> follows;
  for (Native::Id id = 0; id < net.Size(); ++id) {
    follows.push_back(net[id].As<Native::TopIndices>() != nullptr ||
                      std::ranges::any_of(net[id].inputs, [&](Native::Id input) -> bool { return follows[input]; }));
  }
  return follows;
}

// Makes the results of the net's layers the outputs of the model, and says what each is.
std::vector<Compared> ExposeLayers(const Native::Net& net, const std::vector<bool>& followRankings,
                                   onnx::GraphProto& graph) {
  std::map<std::string, const onnx::NodeProto*> writers;
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& output : node.output()) writers[output] = &node;
  }
  graph.clear_output();
  graph.clear_value_info();
  std::vector<Compared> layers;
  for (Native::Id id = 0; id < net.Size(); ++id) {
    const Native::Node& node = net[id];
    const bool isView = node.As<Native::Reshape>() || node.As<Native::Transpose>() || node.As<Native::Slice>();
    if (node.name.empty() || isView || net.IsConstant(id)) continue;
    graph.add_output()->set_name(node.name);
    layers.push_back({Native::Describe(*writers.at(node.name)), followRankings[id]});
  }
  return layers;
}

class Comparison {
 public:
  Comparison(std::string precision, std::string otherEngine, Tensor input)
      : precision_(std::move(precision)), other_(std::move(otherEngine)), input_(std::move(input)) {}

  // `tensors` has one for each output of the model.
  void Add(const NetworkSpec& spec, const std::vector<Compared>& tensors) {
    if (!verdict_.causes.empty()) return;
    const std::vector<Tensor> ours = RunOnce(*ReadNatively(spec), precision_, input_);
    const std::vector<Tensor> theirs = RunOnce(*FindEngine(other_).read(spec), "fp32", input_);
    for (size_t i = 0; i < tensors.size() && verdict_.causes.empty(); ++i) {
      const std::vector<float> a = ours[i].ToVector<float>();
      const std::vector<float> b = theirs.at(i).ToVector<float>();
      if (a.size() != b.size()) {
        verdict_.causes.push_back(
            {tensors[i].name, fmt::format("native gives {}, {} gives {}", ToString(ours[i].GetShape()), other_,
                                          ToString(theirs[i].GetShape()))});
        break;
      }
      // A layer may give nothing but the rounding of those before it.
      const auto [share, place] = LargestGap(a, b, /*leastFloor=*/1e-2);
      if (share > kSameWithin && tensors[i].followsRanking) {
        if (verdict_.notes.empty())
          verdict_.notes.push_back(
              fmt::format("From {} on the order differs, as it may where scores are nearly equal.", tensors[i].name));
      } else if (share > kSameWithin) {
        verdict_.causes.push_back(
            {tensors[i].name, fmt::format("it is the first to differ, by {:.3g}%: native {:.6g}, {} {:.6g}",
                                          100 * share, a[place], other_, b[place])});
      } else {
        worst_ = std::max(worst_, share);
        ++agreed_;
      }
    }
  }

  Verdict Finish() {
    verdict_.summary = fmt::format("{} tensors are at most {:.2g}% apart from {}'s", agreed_, 100 * worst_, other_);
    return verdict_;
  }

 private:
  std::string precision_;
  std::string other_;
  Tensor input_;
  Verdict verdict_;
  double worst_ = 0;
  int agreed_ = 0;
};

}  // namespace

Verdict CheckLayers(const NetworkSpec& spec, const std::string& precision, const std::string& otherEngine,
                    const Tensor& input) {
  if (&FindEngine(otherEngine) == Engines().data())
    Fail(ErrorCode::InvalidArgument, "the native engine can be compared only with another");
  const std::unique_ptr<Network> network = ReadNetwork(Engines()[0].name, spec);
  onnx::ModelProto model = Native::ParseOnnx(spec.weights);
  for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer())
    Native::LoadExternalData(tensor, spec.weights.parent_path());
  const Native::Net& net = dynamic_cast<const Native::NativeNetwork&>(*network).GetNet();
  const std::vector<bool> followRankings = FollowRankings(net);
  const std::vector<Compared> layers = ExposeLayers(net, followRankings, *model.mutable_graph());

  Comparison comparison(precision, otherEngine, input);
  if (!layers.empty()) {
    const TemporaryFolder folder("mxpipe-verify");
    NetworkSpec exposed = spec;
    exposed.weights = folder.Path() / "layers.onnx";
    OutputFile(exposed.weights, OutputFile::Mode::Replace).Write(model.SerializeAsString());
    comparison.Add(exposed, layers);
  }
  // With nothing exposed, the layers share memory and run in bands.
  std::vector<Compared> outputs;
  for (const Port& output : network->Outputs())
    outputs.push_back({fmt::format("its output '{}'", output.name), followRankings[net.outputs[outputs.size()]]});
  comparison.Add(spec, outputs);
  return comparison.Finish();
}

}  // namespace MxBase
