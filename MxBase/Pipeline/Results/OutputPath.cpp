#include "MxBase/Pipeline/Results/OutputPath.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Pipeline/Results/Calendar.h"
#include "MxBase/Pipeline/Results/OutputClaims.h"

namespace MxBase {

namespace fs = std::filesystem;

namespace {

bool IsDevice(const std::string& typed) {
  return typed == "-" || (typed.starts_with("/dev/") && !typed.starts_with("/dev/shm/"));
}

std::string Literal(const std::string& text) {
  static const std::regex special(R"([^\w/])");
  return std::regex_replace(text, special, R"(\$&)");
}

}  // namespace

Param OutputPath::PathParam(const std::string& help) {
  return {"path", Param::Type::Text, help};
}

Param OutputPath::IfExistsParam(const std::string& appendMeans) {
  return Param("if_exists", Param::Type::Text,
               fmt::format("By default `replace` for files and `append` for live runs, which {}.", appendMeans))
      .OneOf({"replace", "append", "error"});
}

Param OutputPath::SegmentParam() {
  return Param(
             "segment", Param::Type::Number,
             "Starts a new file after this many seconds. In the path, {segment} or {segment:06} counts the files, and "
             "{time} is the first frame's timestamp in UTC. A path with neither gets a number before its ending.")
      .Range(0.1, 1e8);
}

OutputPath::OutputPath(const StageSetup& setup, std::vector<std::string> further)
    : stage_(setup.name),
      typed_(Trim(setup.keys.Text("path"))),
      folder_(setup.outputFolder),
      segmentSeconds_(setup.keys.Has("segment") ? setup.keys.Number("segment") : 0),
      policyGiven_(setup.keys.Has("if_exists")) {
  if (policyGiven_) {
    const std::string& policy = setup.keys.Text("if_exists");
    policy_ = policy == "replace" ? IfExists::Replace : policy == "append" ? IfExists::Append : IfExists::Error;
  }
  further.emplace_back("source");
  if (setup.Attempt("path", [&] { Parse(further); }) && Rotates() && !Uses("segment") && !Uses("time")) {
    setup.Attempt("segment", [&] { NumberSegments(); });
  }
}

void OutputPath::NumberSegments() {
  if (IsDevice(typed_)) {
    Fail(ErrorCode::InvalidArgument, "'segment' needs the path of a file, not '{}'", typed_);
  }
  const std::string last = parts_.back().text;
  const size_t mark = last.find_last_of("./");
  const size_t ending = mark != std::string::npos && last[mark] == '.' ? mark : last.size();
  parts_.back() = {last.substr(0, ending) + "-", "segment", 6};
  parts_.push_back({last.substr(ending)});
  typed_.insert(typed_.size() - parts_.back().text.size(), "-{segment:06}");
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
    if (part.placeholder.starts_with("frame:") || part.placeholder.starts_with("segment:")) {
      const std::string padding = part.placeholder.substr(part.placeholder.find(':') + 1);
      part.placeholder.resize(part.placeholder.find(':'));
      const double digits = ParseNumber(padding.substr(0, padding.find('d'))).value_or(0);
      if (digits < 1 || digits > 18) {
        Fail(ErrorCode::InvalidArgument, "write a padded {0} number as in {{{0}:06}}", part.placeholder);
      }
      part.digits = static_cast<int>(digits);
    }
    if (std::ranges::find(known, part.placeholder) == known.end()) {
      throw Error(ErrorCode::InvalidArgument, UnknownName("placeholder", part.placeholder, known));
    }
    parts_.push_back(std::move(part));
    rest.remove_prefix(close + 1);
  }
  parts_.push_back({std::string(rest)});
}

std::string OutputPath::Description() const {
  return "writes " + typed_ + (Rotates() ? fmt::format(", a file for every {} s", segmentSeconds_) : "");
}

bool OutputPath::Uses(std::string_view placeholder) const {
  return std::ranges::find(parts_, placeholder, &Part::placeholder) != parts_.end();
}

fs::path OutputPath::Resolve(const Fields& fields, std::string_view upTo) const {
  std::string path;
  for (const Part& part : parts_) {
    path += part.text;
    if (part.placeholder == upTo) break;
    if (part.placeholder == "source") path += fields.source;
    if (part.placeholder == "stem") path += fields.stem;
    if (part.placeholder == "frame") path += fmt::format("{:0{}}", fields.frame, part.digits);
    if (part.placeholder == "segment") path += fmt::format("{:0{}}", fields.segment, part.digits);
    if (part.placeholder == "time") path += TimeZone("UTC").Format("%Y%m%dT%H%M%SZ", fields.time);
  }
  return (folder_ / path).lexically_normal();
}

OutputPath::Family OutputPath::FamilyOf(const std::string& source, const std::vector<std::string>& endings) const {
  // No path holds these bytes.
  constexpr char kNumber = '\1';
  constexpr char kTime = '\2';
  std::string marked;
  std::vector<std::string> numbers;
  for (const Part& part : parts_) {
    marked += part.text;
    if (part.placeholder == "source") marked += source;
    if (part.placeholder == "frame" || part.placeholder == "segment") {
      marked += kNumber;
      // A segment's number may outgrow its padding, but one of eight digits is somebody's date.
      const int most = std::max(part.digits, part.placeholder == "frame" ? 18 : 7);
      numbers.push_back(fmt::format(R"((\d{{{0}}}|[1-9]\d{{{1},{2}}}))", part.digits, part.digits - 1, most - 1));
    }
    if (part.placeholder == "time") marked += kTime;
  }
  fs::path whole = absolute(folder_ / marked).lexically_normal();
  std::string anyEnding = Literal(whole.extension());
  for (const std::string& ending : endings) anyEnding += "|" + Literal(ending);
  const bool hasEnding = whole.extension().string().find_first_of("\1\2") == std::string::npos;
  const std::string stem = hasEnding ? whole.replace_extension() : whole;
  const size_t start = stem.rfind('/', stem.find_first_of("\1\2")) + 1;
  std::string pattern;
  size_t next = 0;
  for (const char c : stem.substr(start))
    pattern += c == kNumber ? numbers.at(next++) : c == kTime ? R"(\d{8}T\d{6}Z)" : Literal(std::string(1, c));
  if (hasEnding) pattern += R"((\.\d+)?()" + anyEnding + ")";
  return {stem.substr(0, start), static_cast<int>(std::ranges::count(stem.substr(start), '/')), std::regex(pattern)};
}

fs::path OutputPath::OnlyFileOf(const std::string& source) const {
  return IsDevice(typed_) || Uses("frame") || Uses("stem") || Uses("segment") || Uses("time") ? fs::path()
                                                                                              : Resolve({source});
}

bool OutputPath::IsInput(const fs::path& path) const {
  return claims_->IsInput(path);
}

int64_t OutputPath::PeriodOf(double seconds) const {
  constexpr double kRounding = 1e-6;  // As that of `time` in the results.
  return Rotates() ? static_cast<int64_t>(std::floor((seconds + kRounding / 2) / segmentSeconds_)) : 0;
}

void OutputPath::Prepare(const RunSetup& setup) {
  claims_ = &setup.outputs;
  if (setup.disks != nullptr && !IsDevice(typed_)) room_ = &setup.disks->Watch(folder_ / parts_.front().text);
  if (setup.resumes && policy_ == IfExists::Append) {
    Fail(ErrorCode::InvalidArgument,
         "a resumed run cannot tell what it wrote to '{}' from what was there before: leave out 'if_exists: append'",
         typed_);
  }
  // What it finds is what the interrupted run left.
  if (setup.resumes) policy_ = IfExists::Replace;
  if (!policyGiven_ && setup.live) policy_ = IfExists::Append;
}

void OutputPath::Admit(const std::vector<const SourceSpec*>& sources) {
  const auto isLive = [](const SourceSpec* source) { return FollowsWallClock(*source); };
  if (!policyGiven_ && std::ranges::any_of(sources, isLive)) policy_ = IfExists::Append;
  if (!oneForEach_) return;
  for (const SourceSpec* source : sources) ClaimFirst(*source, source->name);
}

void OutputPath::Claim(const fs::path& path, const std::string& owner) const {
  claims_->Claim(path, owner.empty() ? fmt::format("'{}'", stage_) : fmt::format("'{}' for '{}'", stage_, owner));
  CheckOpening(path);
}

void OutputPath::ClaimFirst(const SourceSpec& source, const std::string& owner) const {
  if (Uses("time") && !source.live && !source.files.empty() && !source.keys.Has("start_time")) {
    Fail(ErrorCode::InvalidArgument, "the path '{}' holds {{time}}, so '{}' needs a 'start_time'", typed_, source.name);
  }
  Claim(Resolve({source.name}), owner);
}

void OutputPath::CheckOpening(const fs::path& path) const {
  claims_->RefuseInput(path);
  if (policy_ == IfExists::Error && fs::exists(path)) {
    Fail(ErrorCode::Io, "'{}' exists already, and 'if_exists' is 'error'", path.string());
  }
}

fs::path OutputPath::FreshPath(const fs::path& path) const {
  fs::path fresh = policy_ == IfExists::Append ? FirstFreeName(path) : path;
  CheckOpening(fresh);
  return fresh;
}

// A source that a stage makes counts as live for the scheduler even in a run over files.
bool FollowsWallClock(const SourceSpec& source) {
  return source.live && source.kind != SourceSpec::Kind::Derived;
}

fs::path FirstFreeName(const fs::path& path) {
  fs::path name = path;
  for (int number = 2; fs::is_regular_file(name); ++number) {
    name = fs::path(path).replace_extension(fmt::format("{}{}", number, path.extension().string()));
  }
  return name;
}

}  // namespace MxBase
