#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <map>
#include <optional>

#include "MxBase/Model/Graph/Net.h"

namespace MxBase::Native {

using Integers = std::vector<int64_t>;

/// One node of an ONNX graph while it is added to a net.
struct OnnxNode {
  bool Has(size_t input) const { return input < inputs.size() && inputs[input] != kNone; }
  Id In(size_t input = 0) const;
  Shape ShapeIn(size_t input = 0) const { return net.ShapeOf(In(input)); }

  const onnx::AttributeProto* Find(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t fallback) const;
  float Float(std::string_view name, float fallback) const;
  std::string Text(std::string_view name, const std::string& fallback) const;
  /// Later opsets made inputs of many attributes. These read whichever is there, and are empty if neither is.
  std::vector<float> Floats(std::string_view name, size_t input = SIZE_MAX) const;
  Integers Ints(std::string_view name, size_t input = SIZE_MAX) const;
  /// An axis of the first input, which may count from the end.
  size_t Axis(int64_t axis) const { return AxisAmong(axis, ShapeIn().Rank()); }
  static size_t AxisAmong(int64_t axis, size_t rank);

  const onnx::NodeProto& proto;
  Net& net;
  int64_t opset = 0;
  /// An enlarged grid that is one cell too large for those that it joins is cut.
  bool partialCells = false;
  std::vector<Id> inputs;
  /// Whether the first input holds integers. An importer changes it if its result is another kind.
  bool whole = false;
  std::vector<Id> laterOutputs;
};

Shape ToShape(const Integers& extents);

struct Importer {
  /// Those that it knows, with a space around each. A node with another is refused.
  std::string_view attributes;
  std::function<Id(OnnxNode&)> add;
  enum class Takes { Floats, Numbers, Anything };
  /// Sums of bytes wrap around, and layers round integers, as floats do not.
  Takes takes = Takes::Numbers;
};
using Importers = std::map<std::string, Importer, std::less<>>;

Importers ElementImporters();
Importers ShapeImporters();
Importers LayerImporters();

bool IsStandard(const std::string& domain);
/// As in "its layer '/head/Conv' (Conv)".
std::string Describe(const onnx::NodeProto& node);
/// Throws Unsupported if there is none.
const Importer& ImporterOf(const onnx::NodeProto& node);

/// `before` and `after` have a number for each axis.
Id Padded(Net& net, Id in, const Integers& before, const Integers& after, float value);

}  // namespace MxBase::Native
