#include "MxBase/Stages/OutputPath.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Pipeline/OutputClaims.h"

namespace MxBase {

namespace fs = std::filesystem;

Param OutputPath::PathParam(const std::string& help) {
  return {"path", Param::Type::Text, help};
}

Param OutputPath::IfExistsParam(const std::string& appendMeans) {
  return Param("if_exists", Param::Type::Text,
               fmt::format("By default `replace` for files and `append` for live runs, which {}.", appendMeans))
      .OneOf({"replace", "append", "error"});
}

OutputPath::OutputPath(const StageSetup& setup, std::vector<std::string> further)
    : stage_(setup.name),
      typed_(Trim(setup.keys.Text("path"))),
      folder_(setup.outputFolder),
      policyGiven_(setup.keys.Has("if_exists")) {
  if (policyGiven_) {
    const std::string& policy = setup.keys.Text("if_exists");
    policy_ = policy == "replace" ? IfExists::Replace : policy == "append" ? IfExists::Append : IfExists::Error;
  }
  further.emplace_back("source");
  setup.Attempt("path", [&] { Parse(further); });
}

void OutputPath::Parse(const std::vector<std::string>& known) {
  if (typed_.empty() || typed_.ends_with('/'))
    Fail(ErrorCode::InvalidArgument, "'path' must name a file, not '{}'", typed_);
  std::string_view rest = typed_;
  if (rest.starts_with("~/")) {
    folder_ = ResolvePath({}, "~/");
    rest.remove_prefix(2);
  }
  for (size_t open = rest.find('{'); open != std::string_view::npos; open = rest.find('{')) {
    const size_t close = rest.find('}', open);
    if (close == std::string_view::npos)
      Fail(ErrorCode::InvalidArgument, "the path '{}' has a '{{' with no '}}'", typed_);
    Part part{std::string(rest.substr(0, open)), std::string(rest.substr(open + 1, close - open - 1))};
    if (part.placeholder.starts_with("frame:")) {
      const double digits = ParseNumber(part.placeholder.substr(6, part.placeholder.find('d') - 6)).value_or(0);
      if (digits < 1 || digits > 18) Fail(ErrorCode::InvalidArgument, "write a padded frame number as in {{frame:06}}");
      part.digits = static_cast<int>(digits);
      part.placeholder = "frame";
    }
    if (std::ranges::find(known, part.placeholder) == known.end()) {
      throw Error(ErrorCode::InvalidArgument, UnknownName("placeholder", part.placeholder, known));
    }
    parts_.push_back(std::move(part));
    rest.remove_prefix(close + 1);
  }
  parts_.push_back({std::string(rest)});
}

bool OutputPath::Uses(std::string_view placeholder) const {
  return std::ranges::find(parts_, placeholder, &Part::placeholder) != parts_.end();
}

fs::path OutputPath::Resolve(const Fields& fields) const {
  std::string path;
  for (const Part& part : parts_) {
    path += part.text;
    if (part.placeholder == "source") path += fields.source;
    if (part.placeholder == "stem") path += fields.stem;
    if (part.placeholder == "frame") path += fmt::format("{:0{}}", fields.frame, std::max(part.digits, 1));
  }
  return (folder_ / path).lexically_normal();
}

void OutputPath::Prepare(const RunSetup& setup) {
  claims_ = &setup.outputs;
  if (!policyGiven_ && setup.live) policy_ = IfExists::Append;
}

void OutputPath::Claim(const fs::path& path, const std::string& owner) const {
  claims_->Claim(path, owner.empty() ? fmt::format("'{}'", stage_) : fmt::format("'{}' for '{}'", stage_, owner));
  CheckOpening(path);
}

void OutputPath::CheckOpening(const fs::path& path) const {
  claims_->RefuseInput(path);
  if (policy_ == IfExists::Error && fs::exists(path)) {
    Fail(ErrorCode::Io, "'{}' exists already, and 'if_exists' is 'error'", path.string());
  }
}

fs::path OutputPath::FreshPath(const fs::path& path) const {
  fs::path fresh = path;
  for (int number = 2; policy_ == IfExists::Append && fs::is_regular_file(fresh); ++number) {
    fresh = fs::path(path).replace_extension(fmt::format("{}{}", number, path.extension().string()));
  }
  CheckOpening(fresh);
  return fresh;
}

}  // namespace MxBase
