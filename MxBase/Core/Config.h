#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "MxBase/Core/Schema.h"

namespace MxBase {

struct Location {
  std::string file;
  int line = 0;  ///< From 1. It is 0 for a value that comes from the command line.
  int column = 0;

  std::string ToString() const;
};

/// Collects mistakes, so that one run reports all of them.
class Diagnostics {
 public:
  void Add(const Location& where, const std::string& message);
  /// Adds the exception being handled. One that is itself a list of located mistakes keeps its own locations.
  void AddCurrentError(const Location& where);
  /// Runs `step`, and adds what it throws. Returns whether it went well.
  bool Attempt(const Location& where, const std::function<void()>& step);
  size_t Count() const { return count_; }
  /// Throws one Error with a `file:line:column: message` line per mistake.
  void ThrowIfAny() const;

 private:
  struct Entry {
    int line;
    std::string text;
  };
  void AddEntry(Entry entry);

  std::vector<Entry> entries_;
  size_t count_ = 0;
};

/// A YAML value that knows where it was written. Scalars stay text until a schema gives them a type.
struct ConfigNode {
  enum class Kind { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  Location where;
  std::string text;
  std::vector<ConfigNode> children;
  /// Set on the children of a map.
  std::string key;
  Location keyWhere;
  /// An application gave it as a Value, so it holds no variables, and its points are one flat list.
  bool fromCode = false;

  static ConfigNode Of(const Value& value, const Location& where);

  const ConfigNode* Find(std::string_view name) const;
  ConfigNode* Find(std::string_view name);
  /// The key's text, trimmed. Empty if there is no such key.
  std::string TextOf(std::string_view name) const;
  /// Adds or replaces a key of this map.
  void Set(const std::string& name, ConfigNode value);
  /// Where the key's value stands, or else where this node does.
  const Location& Where(std::string_view name) const;
};

/// Throws if it is wrong.
Value ReadValue(const ConfigNode& node, const Param& param);

/// Reads a map's keys by `schema`, with its defaults. `nestedKeys` are allowed too, and left to the caller.
Params ReadParams(const ConfigNode& map, const Schema& schema, Diagnostics& diagnostics,
                  const std::vector<std::string>& nestedKeys = {});

/// Replaces `${NAME}` in every scalar with that environment variable. `$${` stands for a plain `${`.
void ExpandVariables(ConfigNode& node, Diagnostics& diagnostics);

}  // namespace MxBase
