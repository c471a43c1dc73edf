#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace MxBase {

enum class DataType { UInt8, Int32, Int64, Float16, Float32 };

size_t SizeOf(DataType type);
std::string_view ToString(DataType type);

/// One number per axis, outermost first, held without a heap allocation. No axes at all describes a scalar.
class Shape {
 public:
  static constexpr size_t kMaxRank = 8;

  Shape() = default;
  Shape(std::initializer_list<int64_t> extents);

  size_t Rank() const { return rank_; }
  int64_t operator[](size_t axis) const { return extents_[axis]; }
  int64_t& operator[](size_t axis) { return extents_[axis]; }
  const int64_t* begin() const { return extents_.data(); }
  const int64_t* end() const { return extents_.data() + rank_; }
  void Append(int64_t extent);

  bool operator==(const Shape&) const = default;

 private:
  std::array<int64_t, kMaxRank> extents_{};
  size_t rank_ = 0;
};

struct TensorDesc {
  Shape shape;
  DataType type = DataType::UInt8;

  /// Both throw if an extent is negative or the result would overflow.
  size_t ElementCount() const;
  size_t ByteSize() const;

  bool operator==(const TensorDesc&) const = default;
};

/// As in "[1080,1920,3]" and "uint8[1080,1920,3]".
std::string ToString(const Shape& shape);
std::string ToString(const TensorDesc& desc);

}  // namespace MxBase
