#pragma once

#include "MxBase/Core/TensorDesc.h"
#include "MxBase/Ops/ElementFunctions.h"

namespace MxBase {

/// For a function of one operand, `b` is the same as `a`, here and in a row's arguments.
struct ElementTypes {
  DataType a = DataType::Float32;
  DataType b = DataType::Float32;
  DataType out = DataType::Float32;

  bool operator==(const ElementTypes&) const = default;
};

constexpr size_t kElementGroup = 64;

/// `count` is a multiple of kElementGroup, and `out` may be `a` or `b`. Only MultiplyAdd reads `c`.
using ElementRow = void (*)(const ElementRule& rule, const void* a, const void* b, const float* c, void* out,
                            size_t count);

namespace ElementRows {
/// The SIMD loop for exactly these types on this machine, or null.
ElementRow FindVector(ElementFunction function, ElementTypes types);
}  // namespace ElementRows

/// Applies a rule to any number of elements of any types. Where no loop has those types, it goes through float32.
class ElementLoop {
 public:
  enum class Code { Plain, Vector };

  ElementLoop(const ElementRule& rule, ElementTypes types, Code code = Code::Vector);

  void operator()(const void* a, const void* b, const float* c, void* out, size_t count) const;
  void operator()(const void* a, const void* b, void* out, size_t count) const { (*this)(a, b, nullptr, out, count); }
  void operator()(const void* a, void* out, size_t count) const { (*this)(a, a, nullptr, out, count); }

 private:
  void RunGroups(const std::byte* a, const std::byte* b, const float* c, std::byte* out, size_t count) const;

  ElementRule rule_;
  size_t aSize_;
  size_t bSize_;
  size_t outSize_;
  ElementRow row_ = nullptr;
  ElementRow widenA_ = nullptr;
  ElementRow widenB_ = nullptr;
  ElementRow narrow_ = nullptr;
};

}  // namespace MxBase
