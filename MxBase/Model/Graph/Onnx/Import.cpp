#include "MxBase/Model/Graph/Onnx/Import.h"

#include <set>
#include <unordered_map>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Model/Graph/Onnx/OnnxNode.h"

namespace MxBase::Native {
namespace {

class Importing {
 public:
  Importing(const OnnxModel& model, std::span<const Id> inputs, bool partialCells, Net& net)
      : model_(model), partialCells_(partialCells), net_(net) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const DataType type = model.inputs[i].desc.type;
      tensors_[model.inputs[i].name] = {inputs[i], type != DataType::Float32 && type != DataType::Float16,
                                        type == DataType::UInt8};
    }
    for (const onnx::TensorProto& tensor : model.proto.graph().initializer()) {
      const Array& array = model.weights.at(tensor.name());
      tensors_[tensor.name()] = {net.AddConstant(array.shape, array.values), IsWhole(tensor.data_type()),
                                 tensor.data_type() == onnx::TensorProto::UINT8};
    }
    for (const onnx::NodeProto& node : model.proto.graph().node()) {
      for (const std::string& output : node.output()) writers_[output] = &node;
    }
  }

  // Not every exporter puts a node behind those that it reads.
  Id Resolve(const std::string& wanted) {
    std::vector<const std::string*> pending{&wanted};
    std::set<const onnx::NodeProto*> begun;
    while (!pending.empty()) {
      const std::string& name = *pending.back();
      if (tensors_.contains(name)) {
        pending.pop_back();
        continue;
      }
      if (!writers_.contains(name)) Fail(ErrorCode::Unsupported, "no layer gives its tensor '{}'", name);
      const onnx::NodeProto& node = *writers_.at(name);
      const size_t before = pending.size();
      for (const std::string& input : node.input()) {
        if (!input.empty() && !tensors_.contains(input)) pending.push_back(&input);
      }
      if (pending.size() == before) {
        Add(node);
        if (!tensors_.contains(name)) Fail(ErrorCode::Unsupported, "{}: its output '{}' is used", Describe(node), name);
      } else if (!begun.insert(&node).second) {
        Fail(ErrorCode::Model, "{} depends on itself", Describe(node));
      }
    }
    return tensors_.at(wanted).id;
  }

 private:
  struct Tensor {
    Id id = kNone;
    bool whole = false;
    bool bytes = false;
  };

  void Add(const onnx::NodeProto& proto) try {
    OnnxNode node{proto, net_, model_.opset, partialCells_};
    for (const std::string& input : proto.input()) node.inputs.push_back(input.empty() ? kNone : tensors_.at(input).id);
    const int typed = proto.op_type() == "Where" ? 1 : 0;
    node.whole = node.Has(typed) && tensors_.at(proto.input(typed)).whole;
    const Id firstNew = net_.Size();
    const Importer& importer = ImporterOf(proto);
    bool bytes = false;
    for (const std::string& input : proto.input()) bytes = bytes || (!input.empty() && tensors_.at(input).bytes);
    Need(importer.takes == Importer::Takes::Anything ||
             (!bytes && (!node.whole || importer.takes == Importer::Takes::Numbers)),
         "it computes with integers");
    const Id first = importer.add(node);
    bytes = bytes && proto.op_type() != "Cast" && proto.op_type() != "Shape";
    Need(net_.Size() <= 10 * Limits::kNativeLayers, "the model has too many layers");
    for (int i = 0; i < proto.output_size() && i <= std::ssize(node.laterOutputs); ++i) {
      const Id id = i == 0 ? first : node.laterOutputs[i - 1];
      tensors_[proto.output(i)] = {id, node.whole || (i == 1 && proto.op_type() == "TopK"), bytes};
      if (id >= firstNew) net_[id].name = proto.output(i);
    }
  } catch (const Error& error) {
    Fail(error.Code(), "{}: {}", Describe(proto), error.what());
  }

  const OnnxModel& model_;
  bool partialCells_;
  Net& net_;
  std::unordered_map<std::string, Tensor> tensors_;
  std::unordered_map<std::string, const onnx::NodeProto*> writers_;
};

}  // namespace

void Import(const OnnxModel& model, std::span<const Id> inputs, bool partialCells, Net& net) {
  Importing importing(model, inputs, partialCells, net);
  for (const onnx::ValueInfoProto& output : model.proto.graph().output()) {
    const Id id = importing.Resolve(output.name());
    Need(CountOf(net.ShapeOf(id)) > 0, "an output is empty");
    net.outputs.push_back(net.ShapeOf(id).Rank() == 0 ? net.Reshaped(id, {1}) : id);
  }
  Need(!net.outputs.empty(), "it has no output");
}

}  // namespace MxBase::Native
