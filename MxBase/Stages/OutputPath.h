#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Pipeline/Stage.h"

namespace MxBase {

/// A writer's `path` and `if_exists` keys.
class OutputPath {
 public:
  enum class IfExists { Replace, Append, Error };

  struct Fields {
    std::string source;
    int64_t frame = 0;
    std::string stem;
  };

  static Param PathParam(const std::string& help);
  static Param IfExistsParam(const std::string& appendMeans);

  /// Reports any placeholder other than {source} and those of `further`.
  explicit OutputPath(const StageSetup& setup, std::vector<std::string> further = {});

  const std::string& Typed() const { return typed_; }
  bool Uses(std::string_view placeholder) const;
  /// Text that is filled in stays text: braces in a file's name are no placeholders.
  std::filesystem::path Resolve(const Fields& fields) const;

  /// Call it first in the stage's Prepare.
  void Prepare(const RunSetup& setup);
  IfExists Policy() const { return policy_; }
  /// Before the run: throws if `owner` may not write `path`.
  void Claim(const std::filesystem::path& path, const std::string& owner) const;
  /// Just before a file is opened: throws if it must be left alone.
  void CheckOpening(const std::filesystem::path& path) const;
  /// The same, for formats that cannot be appended to: under `append` it gives the first free "NAME.2.EXT" instead.
  std::filesystem::path FreshPath(const std::filesystem::path& path) const;

 private:
  struct Part {
    std::string text;
    std::string placeholder;
    int digits = 0;
  };

  void Parse(const std::vector<std::string>& known);

  std::string stage_;
  std::string typed_;
  std::filesystem::path folder_;
  std::vector<Part> parts_;
  bool policyGiven_;
  IfExists policy_ = IfExists::Replace;
  OutputClaims* claims_ = nullptr;
};

}  // namespace MxBase
