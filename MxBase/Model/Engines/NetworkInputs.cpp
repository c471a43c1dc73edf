#include "MxBase/Model/Engines/NetworkInputs.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

bool Fits(const Shape& declared, const Shape& fed) {
  return std::ranges::equal(declared, fed, [](int64_t wanted, int64_t given) { return wanted < 0 || wanted == given; });
}

size_t FindPicture(const std::vector<Port>& declared, const NetworkSpec& spec) {
  std::vector<std::string> names;
  std::vector<std::string> unfed;
  size_t picture = 0;
  for (const Port& input : declared) {
    if (!spec.constants.contains(input.name)) {
      picture = names.size();
      unfed.push_back(fmt::format("'{}' {}", input.name, ToString(input.desc.shape)));
    }
    names.push_back(input.name);
  }
  for (const auto& constant : spec.constants) {
    if (std::ranges::find(names, constant.first) != names.end()) continue;
    Fail(ErrorCode::Model, "the card's 'constants' have an {}", UnknownName("input", constant.first, names));
  }
  if (unfed.empty()) Fail(ErrorCode::Model, "it has no input left for the picture");
  if (unfed.size() > 1) {
    Fail(ErrorCode::Model, "it has the inputs {}: give the values of all but the picture under 'constants' in its card",
         Join(unfed));
  }
  return picture;
}

Shape SettleConstant(const Port& input, int64_t values, int64_t batch) {
  Shape shape = input.desc.shape;
  if (shape.Rank() > 0 && shape[0] < 0 && (shape.Rank() > 1 || values == 1)) shape[0] = batch;
  const int64_t copies = shape.Rank() > 0 && shape[0] == batch ? batch : 1;
  const auto known = [&] {
    int64_t count = 1;
    for (const int64_t extent : shape) count *= std::abs(extent);
    return count;
  };
  // The last open axis takes what is left.
  for (size_t axis = shape.Rank(); axis-- > 0;) {
    if (shape[axis] < 0) shape[axis] = std::max<int64_t>(values * copies / std::max<int64_t>(known(), 1), 1);
  }
  if (values == 1 || known() == values || known() == values * copies) return shape;
  Fail(ErrorCode::Model, "its input '{}' is {}, but the card gives {} value(s) for it", input.name,
       ToString(input.desc.shape), values);
}

}  // namespace

NetworkInputs SettleInputs(const std::vector<Port>& declared, NetworkSpec spec) {
  // DETR's mask tells padding from picture, and all of the input counts as picture.
  constexpr const char* kMask = "pixel_mask";
  const bool isMasked =
      std::ranges::count(declared, kMask, &Port::name) > 0 && spec.constants.try_emplace(kMask, 1, 1.0).second;
  NetworkInputs inputs{FindPicture(declared, spec)};
  const Shape& wanted = declared[inputs.picture].desc.shape;
  const bool batched = !Fits(wanted, spec.picture.shape);
  const int64_t stated = wanted.Rank() > spec.picture.shape.Rank() && wanted[0] > 0 ? wanted[0] : spec.batch;
  const int64_t batch = batched ? stated : 1;
  inputs.batch = {{batch}, spec.picture.type};
  for (const int64_t extent : spec.picture.shape) inputs.batch.shape.Append(extent);
  if (batched && wanted.Rank() > 0 && !Fits(wanted, inputs.batch.shape)) {
    Fail(ErrorCode::Model, "it does not fit its card: it takes {}, but the card's preprocessing gives {}",
         ToString(wanted), ToString(inputs.batch.shape));
  }
  for (const Port& input : declared) {
    std::vector<double>& all = inputs.values.emplace_back();
    if (inputs.shapes.size() == inputs.picture) {
      inputs.shapes.push_back(batched ? inputs.batch.shape : spec.picture.shape);
      continue;
    }
    const std::vector<double>& one = spec.constants.at(input.name);
    Port port = input;
    for (size_t axis = 1; isMasked && port.name == kMask && axis < std::min<size_t>(port.desc.shape.Rank(), 3);
         ++axis) {
      if (port.desc.shape[axis] < 0) port.desc.shape[axis] = spec.picture.shape[axis];
    }
    const size_t count =
        TensorDesc{inputs.shapes.emplace_back(SettleConstant(port, std::ssize(one), batch))}.ElementCount();
    while (all.size() < count) all.insert(all.end(), one.begin(), one.end());
  }
  return inputs;
}

}  // namespace MxBase
