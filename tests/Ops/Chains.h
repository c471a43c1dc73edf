#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "MxBase/Runtime/Elements.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/SingleOp/Plan.h"

// Helpers that run chains of operators on made-up pixels.
namespace MxBase {

using Chain = std::vector<OperatorDesc>;

/// A heap block of exactly the tensor's size. The pool rounds sizes up, which would hide overruns from sanitizers.
inline Tensor ExactTensor(const TensorDesc& desc) {
  const auto bytes = std::make_shared<std::vector<std::byte>>(desc.ByteSize(), std::byte{0x5A});
  return Tensor::Borrow(bytes->data(), desc, Device::Current(), {}, bytes);
}

inline std::vector<Tensor> Noise(const std::vector<TensorDesc>& descs, std::mt19937& random) {
  std::vector<Tensor> tensors;
  for (const TensorDesc& desc : descs) {
    std::generate_n(tensors.emplace_back(ExactTensor(desc)).Data<uint8_t>(), desc.ByteSize(),
                    [&] { return static_cast<uint8_t>(random()); });
  }
  return tensors;
}

/// With no variant, the plan fuses what it can.
inline Plan PlanFor(const std::vector<Tensor>& inputs, const Chain& chain, const std::string& variant = {}) {
  std::vector<TensorDesc> descs;
  descs.reserve(inputs.size());
  for (const Tensor& input : inputs) descs.push_back(input.Desc());
  return {Device::Current(), ResolveChain(descs, chain), {.variant = variant}};
}

/// The elements of the plan's output.
inline std::vector<double> Evaluate(const Plan& plan, const std::vector<Tensor>& inputs) {
  const Tensor output = ExactTensor(plan.OutputDescs().front());
  StreamLease stream(Device::Current());
  plan.Launch(*stream, inputs, {output});
  stream->Synchronize();
  std::vector<double> values;
  WithElementType(output.Type(), [&]<typename T>(T) {
    values.assign(output.Data<T>(), output.Data<T>() + output.Desc().ElementCount());
  });
  return values;
}

inline std::vector<double> EvaluateReference(const std::vector<Tensor>& inputs, const Chain& chain) {
  return Evaluate(PlanFor(inputs, chain, "reference"), inputs);
}

/// Infinite if the sizes differ or a value is NaN.
inline double LargestDifference(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.size() != b.size()) return INFINITY;
  double largest = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (std::isnan(difference)) return INFINITY;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace MxBase
