#include "MxBase/Model/Engines/OnnxFile.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

constexpr size_t kLargestFile = Limits::kOnnxFileBytes;

constexpr protozero::pbf_tag_type kVersionOfModel = 1;

bool IsOnnx(const std::filesystem::path& path) {
  std::error_code error;
  return Lowercase(path.extension().string()) == ".onnx" && file_size(path, error) <= kLargestFile;
}

bool Selects(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
  static const std::set<std::string> selecting{"NonMaxSuppression", "NonZero", "Compress", "Unique"};
  const auto inGraph = [](const onnx::GraphProto& graph) { return Selects(graph.node()); };
  const auto inAttribute = [&](const onnx::AttributeProto& attribute) {
    return inGraph(attribute.g()) || std::ranges::any_of(attribute.graphs(), inGraph);
  };
  return std::ranges::any_of(nodes, [&](const onnx::NodeProto& node) {
    return selecting.contains(node.op_type()) || std::ranges::any_of(node.attribute(), inAttribute);
  });
}

}  // namespace

std::optional<std::string> DamageOfOnnxFile(const std::filesystem::path& path) {
  if (!IsOnnx(path)) return std::nullopt;
  const std::string bytes = ReadFile(path, kLargestFile);
  protozero::pbf_reader model(bytes);
  bool begins = false;
  try {
    if (!model.next()) return "the file is empty";
    begins = model.tag() == kVersionOfModel;
    for (bool more = begins; more; more = model.next()) model.skip();
  } catch (const protozero::end_of_buffer_exception&) {
    if (begins) return fmt::format("it is cut short, after {} bytes", bytes.size());
  } catch (const protozero::exception&) {
    if (begins) return "it is damaged";
  }
  return begins ? std::nullopt : std::optional("it is not an ONNX model");
}

void AddNotesOfOnnxFile(const std::filesystem::path& path, ModelFileInfo& info) {
  onnx::ModelProto model;
  if (!IsOnnx(path) || !model.ParseFromString(ReadFile(path, kLargestFile))) return;
  for (const auto& entry : model.metadata_props()) info.metadata[entry.key()] = entry.value();
  for (const onnx::TensorProto& tensor : model.graph().initializer()) {
    Shape& shape = info.weights[tensor.name()] = {};
    for (int axis = 0; axis < tensor.dims_size() && shape.Rank() < Shape::kMaxRank; ++axis)
      shape.Append(tensor.dims(axis));
  }
}

bool OnnxFileSelects(const std::filesystem::path& path) {
  onnx::ModelProto model;
  // It is in another format, or the engine will say what is wrong.
  if (!model.ParseFromString(ReadFile(path, kLargestFile))) return false;
  return Selects(model.graph().node()) ||
         std::ranges::any_of(model.functions(), [](const auto& function) { return Selects(function.node()); });
}

}  // namespace MxBase
