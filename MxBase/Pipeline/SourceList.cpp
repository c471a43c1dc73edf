#include "MxBase/Pipeline/SourceList.h"

#include <algorithm>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Pipeline/FileNames.h"
#include "MxBase/Pipeline/Sources/SourceKeys.h"

namespace MxBase {
namespace {

using Kind = ConfigNode::Kind;
using enum Param::Type;

// A name goes into output paths, so it must not lead out of the output folder.
void CheckName(const std::string& name) {
  const auto leadsAway = [](const std::string& part) { return part.empty() || part == "." || part == ".."; };
  if (std::ranges::any_of(Split(name, '/'), leadsAway)) {
    Fail(ErrorCode::InvalidArgument, "the source name '{}' must work as a relative path: no empty, '.' or '..' part",
         name);
  }
}

class Lister {
 public:
  Lister(const Params& decodeKeys, const std::filesystem::path& base, Diagnostics& diagnostics)
      : decodeKeys_(decodeKeys), base_(base), diagnostics_(diagnostics) {}

  void Add(const ConfigNode& entry) {
    ConfigNode map = entry;
    if (entry.kind == Kind::Scalar) {
      map = {.kind = Kind::Map, .where = entry.where};
      map.Set("uri", entry);
    }
    const size_t mistakesBefore = diagnostics_.Count();
    SourceSpec source{.name = entry.key, .group = entry.key, .keys = ReadParams(map, SourceSchema(), diagnostics_)};
    for (const Param& param : PlaybackParams()) {
      const auto shared = decodeKeys_.All().find(param.name);
      if (map.Find(param.name) == nullptr && shared != decodeKeys_.All().end())
        source.keys.Set(param.name, shared->second);
    }
    const size_t first = sources_.size();
    try {
      if (!source.name.empty()) CheckName(source.name);
      if (diagnostics_.Count() == mistakesBefore) Expand(source);
    } catch (...) {
      diagnostics_.AddCurrentError(map.Where("uri"));
    }
    // A wrong source still counts as known, so that the stages which name it draw no second complaint.
    if (sources_.size() == first && !source.name.empty()) sources_.push_back(source);
    places_.resize(sources_.size(), entry.keyWhere.file.empty() ? entry.where : entry.keyWhere);
  }

  std::vector<SourceSpec> Finish() {
    std::vector<std::string> paths;
    for (const auto& [index, path] : unnamed_) paths.push_back(path);
    const std::vector<std::string> names = DistinctNames(paths);
    for (size_t i = 0; i < names.size(); ++i) sources_[unnamed_[i].first].name = names[i];
    std::set<std::string> taken;
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (!taken.insert(sources_[i].name).second) {
        diagnostics_.Add(places_[i], fmt::format("duplicate source name '{}'", sources_[i].name));
      }
    }
    return std::move(sources_);
  }

 private:
  void Expand(const SourceSpec& source) {
    const std::string uri(Trim(source.keys.Text("uri")));
    if (uri.empty()) Fail(ErrorCode::InvalidArgument, "'uri' is empty");
    Listing listing = ListMedia(base_, uri);
    const bool several = !listing.folder.empty();
    const std::vector<std::string> names = DistinctNames(listing.videos);
    for (size_t i = 0; i < names.size(); ++i) {
      SourceSpec& video = Append(source, listing.videos[i]);
      video.files = {listing.videos[i]};
      if (several && !source.name.empty()) video.name += "/" + names[i];
    }
    if (listing.images.empty()) return;
    SourceSpec& images = Append(source, several ? listing.folder.lexically_normal().string() : listing.images[0]);
    images.kind = SourceSpec::Kind::Images;
    images.files = std::move(listing.images);
  }

  SourceSpec& Append(const SourceSpec& source, const std::string& path) {
    if (source.name.empty()) unnamed_.emplace_back(sources_.size(), path);
    sources_.push_back(source);
    sources_.back().uri = path;
    return sources_.back();
  }

  const Params& decodeKeys_;
  const std::filesystem::path& base_;
  Diagnostics& diagnostics_;
  std::vector<SourceSpec> sources_;
  std::vector<Location> places_;
  std::vector<std::pair<size_t, std::string>> unnamed_;
};

}  // namespace

ConfigNode SourcesFromArguments(const std::vector<std::string>& inputs) {
  ConfigNode sources{.kind = Kind::List, .where = {"-i"}};
  for (const std::string& input : inputs) {
    ConfigNode entry{.kind = Kind::Scalar, .where = sources.where, .text = input};
    const size_t equals = input.find('=');
    std::error_code ignored;
    if (equals > 0 && equals < input.find_first_of(":/") && !std::filesystem::exists(input, ignored)) {
      entry.key = input.substr(0, equals);
      entry.text = input.substr(equals + 1);
    }
    sources.children.push_back(std::move(entry));
  }
  return sources;
}

std::vector<SourceSpec> ReadSources(const ConfigNode& sources, const Params& decodeKeys,
                                    const std::filesystem::path& base, Diagnostics& diagnostics) {
  if (sources.children.size() > Limits::kDeclaredSources) {
    diagnostics.Add(sources.where, fmt::format("at most {} sources can be named; a folder or glob can hold any number",
                                               Limits::kDeclaredSources));
    return {};
  }
  Lister lister(decodeKeys, base, diagnostics);
  if (sources.kind == Kind::Scalar) lister.Add({.kind = Kind::Scalar, .where = sources.where, .text = sources.text});
  for (const ConfigNode& entry : sources.children) lister.Add(entry);
  return lister.Finish();
}

}  // namespace MxBase
