#include "MxBase/Model/Graph/Onnx/OnnxNode.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "MxBase/Core/Fail.h"

namespace MxBase::Native {
namespace {

// Slices end at the largest integer. This is past any extent, and leaves room to compute.
constexpr int64_t kEndless = int64_t{1} << 31;

}  // namespace

Id OnnxNode::In(size_t input) const {
  Need(Has(input), "it lacks an input");
  return inputs[input];
}

const onnx::AttributeProto* OnnxNode::Find(std::string_view name) const {
  const auto found = std::ranges::find(proto.attribute(), name, &onnx::AttributeProto::name);
  return found == proto.attribute().end() ? nullptr : &*found;
}

int64_t OnnxNode::Int(std::string_view name, int64_t fallback) const {
  return Find(name) != nullptr ? std::clamp(Find(name)->i(), -kEndless, kEndless) : fallback;
}

float OnnxNode::Float(std::string_view name, float fallback) const {
  return Find(name) != nullptr ? Find(name)->f() : fallback;
}

std::string OnnxNode::Text(std::string_view name, const std::string& fallback) const {
  return Find(name) != nullptr ? Find(name)->s() : fallback;
}

std::vector<float> OnnxNode::Floats(std::string_view name, size_t input) const {
  const onnx::AttributeProto* attribute = Find(name);
  if (attribute == nullptr) return Has(input) ? *net.ValuesOf(In(input)) : std::vector<float>();
  std::vector<float> values(attribute->floats().begin(), attribute->floats().end());
  values.insert(values.end(), attribute->ints().begin(), attribute->ints().end());
  if (attribute->has_f()) values.push_back(attribute->f());
  if (attribute->has_i()) values.push_back(static_cast<float>(attribute->i()));
  return values;
}

Integers OnnxNode::Ints(std::string_view name, size_t input) const {
  Integers values;
  for (const float value : Floats(name, input)) {
    Need(!std::isnan(value), "it takes NaN for an integer");
    values.push_back(static_cast<int64_t>(std::clamp<float>(value, -kEndless, kEndless)));
  }
  return values;
}

size_t OnnxNode::AxisAmong(int64_t axis, size_t rank) {
  if (axis < 0) axis += static_cast<int64_t>(rank);
  Need(axis >= 0 && std::cmp_less(axis, rank), "it names an axis that is not there");
  return axis;
}

Shape ToShape(const Integers& extents) {
  Need(extents.size() <= Shape::kMaxRank, "a tensor has too many axes");
  Shape shape;
  for (const int64_t extent : extents) shape.Append(extent);
  return shape;
}

bool IsStandard(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

std::string Describe(const onnx::NodeProto& node) {
  const bool named = !node.name().empty() || node.output().empty();
  return fmt::format("its layer '{}' ({})", named ? node.name() : node.output(0), node.op_type());
}

const Importer& ImporterOf(const onnx::NodeProto& node) {
  static const Importers importers = [] {
    Importers all = ElementImporters();
    all.at("Cast").takes = Importer::Takes::Anything;
    for (const auto& [name, importer] : ShapeImporters()) (all[name] = importer).takes = Importer::Takes::Anything;
    for (const auto& [name, importer] : LayerImporters()) (all[name] = importer).takes = Importer::Takes::Floats;
    return all;
  }();
  const auto found = importers.find(node.op_type());
  if (found == importers.end() || !IsStandard(node.domain()))
    Fail(ErrorCode::Unsupported, "{}: there is no such operator", Describe(node));
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (found->second.attributes.find(" " + attribute.name() + " ") == std::string_view::npos)
      Fail(ErrorCode::Unsupported, "{}: it has the attribute '{}'", Describe(node), attribute.name());
  }
  return found->second;
}

}  // namespace MxBase::Native
