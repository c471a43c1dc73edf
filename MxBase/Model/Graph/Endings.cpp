#include <cmath>
#include <optional>

#include "MxBase/Model/Graph/Rewrites.h"

namespace MxBase::Native {
namespace {

const Function* FunctionOf(const Node& node, Function::Kind kind) {
  const Map* map = node.As<Map>();
  return map != nullptr && map->function.kind == kind ? &map->function : nullptr;
}

// The constant behind a node, before it was broadcast.
const Node* ConstantBehind(const Net& net, Id id) {
  if (!net.IsConstant(id)) return nullptr;
  return &net[net[id].As<Broadcast>() != nullptr ? net[id].inputs[0] : id];
}

bool IsScalar(const Net& net, Id id, float value) {
  const Node* constant = ConstantBehind(net, id);
  return constant != nullptr && CountOf(constant->shape) == 1 &&
         std::abs(constant->As<Constant>()->values->front() - value) < 1e-6F;
}

// If the node combines something with that number, the something.
Id OtherThan(const Net& net, Id id, Function::Kind kind, float value) {
  if (FunctionOf(net[id], kind) == nullptr) return kNone;
  const std::vector<Id>& inputs = net[id].inputs;
  if (IsScalar(net, inputs[1], value)) return inputs[0];
  return kind != Function::Div && IsScalar(net, inputs[0], value) ? inputs[1] : kNone;
}

// The x of clamp(x + 3, 0, 6).
Id UnderRamp(const Net& net, Id id) {
  const Function* clamp = FunctionOf(net[id], Function::Clamp);
  if (clamp == nullptr || clamp->alpha != 0 || clamp->beta != 6) return kNone;
  return OtherThan(net, net[id].inputs[0], Function::Add, 3);
}

// Exporters spell SiLU and the hard activations out.
std::optional<std::pair<Function, Id>> ActivationAt(const Net& net, Id id) {
  const Id sixfold = std::max(OtherThan(net, id, Function::Mul, 1.0F / 6), OtherThan(net, id, Function::Div, 6));
  if (sixfold != kNone && UnderRamp(net, sixfold) != kNone)
    return {{{Function::HardSigmoid, 1.0F / 6, 0.5F}, UnderRamp(net, sixfold)}};
  const Node& product = net[sixfold != kNone ? sixfold : id];
  if (FunctionOf(product, Function::Mul) == nullptr) return std::nullopt;
  for (const int side : {0, 1}) {
    const Id x = product.inputs[side];
    const Id factor = product.inputs[1 - side];
    if (sixfold != kNone && UnderRamp(net, factor) == x) return {{{Function::HardSwish}, x}};
    if (sixfold != kNone || net[factor].inputs != std::vector{x}) continue;
    if (FunctionOf(net[factor], Function::Sigmoid) != nullptr) return {{{Function::Silu}, x}};
    const Function* hard = FunctionOf(net[factor], Function::HardSigmoid);
    if (hard != nullptr && std::abs(hard->alpha - 1.0F / 6) < 1e-6F && hard->beta == 0.5F)
      return {{{Function::HardSwish}, x}};
  }
  return std::nullopt;
}

// False unless the constant is the same all over each channel.
bool FoldIntoWeights(Convolve& layer, Function::Kind kind, const Node& constant) {
  const std::vector<float>& values = *constant.As<Constant>()->values;
  if (std::ssize(values) != constant.shape[1]) return false;
  std::vector<float> bias = *layer.bias;
  const Function function{kind};
  for (size_t c = 0; c < bias.size(); ++c) bias[c] = function(bias[c], values[c % values.size()]);
  layer.bias = Share(std::move(bias));
  if (kind == Function::Add || kind == Function::Sub) return true;
  std::vector<float> weights = *layer.weights;
  const size_t each = weights.size() / layer.bias->size();
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = function(weights[i], values[i / each % values.size()]);
  layer.weights = Share(std::move(weights));
  return true;
}

class Fuser {
 public:
  explicit Fuser(Net& net) : net_(net), uses_(net.Uses()), fusedInto_(net.Size(), kNone) {}

  void Visit(Id id) {
    for (Id& input : net_[id].inputs) input = fusedInto_[input] != kNone ? fusedInto_[input] : input;
    const Map* map = net_[id].As<Map>();
    if (map == nullptr) return;
    const Function function = map->function;
    const std::vector<Id> inputs = net_[id].inputs;
    if (function.IsActivation()) return TryActivation(id, function);
    if (function.kind > Function::Div) return;
    const bool commutes = function.kind == Function::Add || function.kind == Function::Mul;
    // The later one is the end of the longer branch.
    const int first = commutes && inputs[1] > inputs[0] ? 1 : 0;
    if (!TryPair(id, function.kind, inputs[first], inputs[1 - first]) && commutes)
      TryPair(id, function.kind, inputs[1 - first], inputs[first]);
  }

 private:
  Convolve* Unshared(Id id) { return uses_[id] == 1 ? std::get_if<Convolve>(&net_[id].operation) : nullptr; }

  void TryActivation(Id id, const Function& function) {
    std::vector<Id> path{net_[id].inputs[0]};
    while (uses_[path.back()] == 1 && (net_[path.back()].As<Reshape>() || net_[path.back()].As<Transpose>()))
      path.push_back(net_[path.back()].inputs[0]);
    Convolve* layer = Unshared(path.back());
    if (layer == nullptr || layer->activation != Function()) return;
    layer->activation = function;
    layer->addsFirst = net_[path.back()].inputs.size() > 1;
    for (const Id changed : path) net_[changed].name.clear();
    Absorb(id, path.front());
  }

  bool TryPair(Id id, Function::Kind kind, Id convolved, Id other) {
    Convolve* layer = Unshared(convolved);
    if (layer == nullptr || net_[convolved].inputs.size() > 1) return false;
    const Node* constant = ConstantBehind(net_, other);
    if (constant == nullptr || layer->activation != Function() || !FoldIntoWeights(*layer, kind, *constant)) {
      if (kind != Function::Add) return false;
      net_[convolved].inputs.push_back(other);
    }
    Absorb(id, convolved);
    return true;
  }

  void Absorb(Id id, Id into) {
    net_.Replace(id, into);
    uses_[into] = uses_[id];
    fusedInto_[id] = into;
  }

  Net& net_;
  std::vector<int> uses_;
  std::vector<Id> fusedInto_;
};

}  // namespace

void FuseEndings(Net& net) {
  for (Id id = 0; id < net.Size(); ++id) {
    if (const auto activation = ActivationAt(net, id)) {
      net[id].operation = Map{activation->first};
      net[id].inputs = {activation->second};
    }
  }
  net.Tidy();
  Fuser fuser(net);
  for (Id id = 0; id < net.Size(); ++id) fuser.Visit(id);
}

}  // namespace MxBase::Native
