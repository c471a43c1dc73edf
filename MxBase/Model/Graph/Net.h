#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "MxBase/Core/TensorDesc.h"
#include "MxBase/Ops/Layers/Descriptions.h"

namespace MxBase::Native {

using namespace Layers;  // NOLINT(google-build-using-namespace): a net is made of them.

/// A node's place in its net.
using Id = int32_t;
constexpr Id kNone = -1;

struct Input {};
struct Constant {
  Values values;
};
struct Reshape {};
struct Transpose {
  Shape order;
};
struct Slice {
  size_t axis = 0;
  int64_t start = 0;
  int64_t step = 1;
};
/// Repeats along the axes of extent 1. The rank stays.
struct Broadcast {};
struct Concat {
  size_t axis = 0;
};

using Operation = std::variant<Input, Constant, Reshape, Transpose, Slice, Broadcast, Concat, Convolve, Pool, Resize,
                               Map, Reduce, Softmax, MatMul, TopIndices, Gather>;

/// Says that a convolution is needed only near the cells where some score is high enough.
struct Gate {
  Id scores = kNone;
  bool logits = false;
  /// How near, in cells.
  int64_t reach = 0;
  /// Layers with no gate read the result, so its other cells are set to zero.
  bool clears = false;
};

/// One operation, and the tensor that it gives. Whole numbers are held as floats too.
struct Node {
  Operation operation;
  std::vector<Id> inputs;
  Shape shape;
  /// That of the same tensor in the model file, if there is one.
  std::string name;
  Gate gate;

  template <typename Kind>
  const Kind* As() const {
    return std::get_if<Kind>(&operation);
  }
};

int64_t CountOf(const Shape& shape);
Shape Permuted(const Shape& shape, const Shape& order);
Shape InverseOf(const Shape& order);
Shape DenseStrides(const Shape& shape);

/// A network with every shape settled. The functions that add a node check its shapes, throw Unsupported if they do not
/// fit, and fold what is constant.
class Net {
 public:
  Id AddInput(const Shape& shape);
  Id AddConstant(const Shape& shape, Values values);
  Id AddScalar(float value) { return AddConstant({}, Share({value})); }
  Id Reshaped(Id in, const Shape& shape);
  Id Transposed(Id in, const Shape& order);
  Id Sliced(Id in, Slice slice, int64_t count);
  /// These two broadcast as NumPy does.
  Id Broadcasted(Id in, const Shape& shape);
  Id Mapped(Function function, std::vector<Id> inputs);
  Id Joined(std::vector<Id> inputs, size_t axis);
  Id Convolved(Id in, Convolve layer);
  Id Pooled(Id in, Pool layer);
  Id Resized(Id in, Resize layer);
  Id Reduced(Id in, Reduce layer);
  Id Softmaxed(Id in, size_t axis);
  Id Multiplied(Id a, Id b);
  Id Ranked(Id in, size_t axis, int64_t count);
  Id Gathered(Id in, Id places, size_t axis);
  /// Each square of `side` pixels becomes one, with its channels in reading order.
  Id SpaceToDepth(Id in, int64_t side);

  /// A reference lasts until a node is added.
  const Node& operator[](Id id) const { return nodes_[id]; }
  Node& operator[](Id id) { return nodes_[id]; }
  Id Size() const { return static_cast<Id>(nodes_.size()); }
  Shape ShapeOf(Id id) const { return nodes_[id].shape; }
  bool IsConstant(Id id) const;
  /// Throws unless it is constant.
  Values ValuesOf(Id id);
  /// Counts values that were made from constants. Throws if a small file would come to fill the memory.
  void Charge(int64_t values);
  /// For each node, how often it is an input or an output.
  std::vector<int> Uses() const;

  /// From now on `old` stands for `with`, which has its shape.
  void Replace(Id old, Id with);
  /// Drops what no output needs, and puts each node behind its inputs and its gate, chain by chain. All ids change.
  void Tidy();

  std::vector<Id> outputs;

 private:
  Id Add(Node node);
  Values Fold(const Node& node);

  std::vector<Node> nodes_;
  int64_t folded_ = 0;
  int64_t weights_ = 0;
};

/// The shape that two broadcast to.
Shape CommonShape(const Shape& a, const Shape& b);
/// Throws Unsupported, with `why`.
void Need(bool holds, std::string_view why);

}  // namespace MxBase::Native
