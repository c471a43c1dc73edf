#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "MxBase/Core/Params.h"

namespace MxBase {

/// Declares one parameter. Validation, defaults and the reference pages all come from it.
struct Param {
  /// Points are [x, y] pairs, and are kept as one list of numbers.
  enum class Type { Flag, Int, Number, Text, Ints, Numbers, Points, Texts };

  std::string name;
  Type type = Type::Text;
  std::string help;
  std::optional<Value> fallback;
  bool required = false;
  double min = std::numeric_limits<int>::min();
  double max = std::numeric_limits<int>::max();
  size_t fewestItems = 1;
  size_t mostItems = std::numeric_limits<size_t>::max();
  std::vector<std::string> choices;
  /// It names a file to read, so in a pipeline file it is relative to that file.
  bool isPath = false;
  /// It holds a map from names to such values, as in `{person: 0.5, dog: 0.2}`.
  bool byName = false;

  Param(std::string key, Type valueType, std::string description);

  Param&& Default(Value value) &&;
  Param&& Required() &&;
  Param&& Range(double lowest, double highest) &&;
  Param&& AtLeast(double lowest) &&;
  Param&& Items(size_t fewest, size_t most) &&;
  Param&& OneOf(std::vector<std::string> names) &&;
  Param&& IsPath() &&;
  Param&& ByName() &&;

  /// The rest is for the library's own use.
  bool IsList() const { return type >= Type::Ints; }

  /// For one that holds a map: what the value under `key` must be.
  Param OfEntry(const std::string& key) const;

  /// As in "a number from 0 to 1".
  std::string Expectation() const;

  /// `given` in this parameter's own type: text becomes a number or a flag, and one item a list. Throws if it is wrong.
  Value Check(const Value& given) const;
};

}  // namespace MxBase
