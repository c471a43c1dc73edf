#include "MxBase/Core/TensorDesc.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

struct TypeFacts {
  std::string_view name;
  size_t size;
};
constexpr std::array<TypeFacts, 5> kTypes{{{"uint8", 1}, {"int32", 4}, {"int64", 8}, {"float16", 2}, {"float32", 4}}};

}  // namespace

size_t SizeOf(DataType type) {
  return kTypes.at(static_cast<size_t>(type)).size;
}

std::string_view ToString(DataType type) {
  return kTypes.at(static_cast<size_t>(type)).name;
}

Shape::Shape(std::initializer_list<int64_t> extents) {
  for (const int64_t extent : extents) Append(extent);
}

void Shape::Append(int64_t extent) {
  if (rank_ == kMaxRank) Fail(ErrorCode::InvalidArgument, "a shape has at most {} axes", kMaxRank);
  extents_[rank_++] = extent;
}

size_t TensorDesc::ElementCount() const {
  return ByteSize() / SizeOf(type);
}

size_t TensorDesc::ByteSize() const {
  // Empty axes count as 1 here, so that the strides of an empty tensor cannot overflow either.
  auto bytes = static_cast<int64_t>(SizeOf(type));
  bool empty = false;
  for (const int64_t extent : shape) {
    if (extent < 0) Fail(ErrorCode::InvalidArgument, "tensor {} has a negative extent", ToString(*this));
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes)) {
      Fail(ErrorCode::InvalidArgument, "tensor {} is too large: its size overflows 63 bits", ToString(*this));
    }
    empty |= extent == 0;
  }
  return empty ? 0 : static_cast<size_t>(bytes);
}

std::string ToString(const Shape& shape) {
  std::string text = "[";
  for (size_t axis = 0; axis < shape.Rank(); ++axis) text += fmt::format("{}{}", axis == 0 ? "" : ",", shape[axis]);
  return text + "]";
}

std::string ToString(const TensorDesc& desc) {
  return fmt::format("{}{}", ToString(desc.type), ToString(desc.shape));
}

}  // namespace MxBase
