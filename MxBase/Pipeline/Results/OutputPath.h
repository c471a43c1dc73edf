#pragma once

#include <atomic>
#include <filesystem>
#include <regex>
#include <string>
#include <vector>

#include "MxBase/Pipeline/Results/DiskWatch.h"
#include "MxBase/Pipeline/Stage.h"

namespace MxBase {

/// A writer's `path`, `if_exists` and `segment` keys. From Prepare on it is thread-safe.
class OutputPath {
 public:
  enum class IfExists { Replace, Append, Error };

  struct Fields {
    std::string source;
    int64_t frame = 0;
    std::string stem;
    int64_t segment = 0;
    Timestamp time;
  };

  static Param PathParam(const std::string& help);
  static Param IfExistsParam(const std::string& appendMeans);
  static Param SegmentParam();

  /// Reports any placeholder other than {source} and those of `further`.
  explicit OutputPath(const StageSetup& setup, std::vector<std::string> further = {});

  const std::string& Typed() const { return typed_; }
  /// For `explain`.
  std::string Description() const;
  bool Uses(std::string_view placeholder) const;
  /// Text that is filled in stays text: braces in a file's name are no placeholders. It stops short of the placeholder
  /// `upTo`, if one is named.
  std::filesystem::path Resolve(const Fields& fields, std::string_view upTo = {}) const;

  /// Where all the files of a source lie: up to `depth` folders down from `folder`, under names that fit `pattern`.
  struct Family {
    std::filesystem::path folder;
    int depth = 0;
    std::regex pattern;
  };
  /// `endings` may stand in place of the path's own.
  Family FamilyOf(const std::string& source, const std::vector<std::string>& endings) const;
  /// The one file of a source, which a resumed run looks for. Empty if there are several, or none.
  std::filesystem::path OnlyFileOf(const std::string& source) const;

  bool Rotates() const { return segmentSeconds_ > 0; }
  /// Moments with the same period belong in the same file.
  int64_t PeriodOf(double seconds) const;

  /// Has Admit claim the first file of each source.
  OutputPath& OneForEachSource() {
    oneForEach_ = true;
    return *this;
  }

  void Prepare(const RunSetup& setup);
  /// A camera that joins a run over files makes it a live run.
  void Admit(const std::vector<const SourceSpec*>& sources);
  IfExists Policy() const { return policy_; }
  bool IsInput(const std::filesystem::path& path) const;
  /// Whether a live run's disk has no more than this much room.
  bool IsPaused(DiskWatch::Room from = DiskWatch::Room::Low) const { return room_ != nullptr && *room_ >= from; }
  /// Throws if `owner` may not write `path`. It touches nothing.
  void Claim(const std::filesystem::path& path, const std::string& owner) const;
  /// The same for the first file of a source. Throws too if the source has nothing to fill {time} with.
  void ClaimFirst(const SourceSpec& source, const std::string& owner) const;
  /// Just before a file is opened: throws if it must be left alone.
  void CheckOpening(const std::filesystem::path& path) const;
  /// The same, for formats that cannot be appended to: under `append` it gives the first free "NAME.2.EXT" instead.
  std::filesystem::path FreshPath(const std::filesystem::path& path) const;

 private:
  struct Part {
    std::string text;
    std::string placeholder;
    int digits = 1;
  };

  void Parse(const std::vector<std::string>& known);
  void NumberSegments();

  std::string stage_;
  std::string typed_;
  std::filesystem::path folder_;
  std::vector<Part> parts_;
  double segmentSeconds_;
  bool policyGiven_;
  bool oneForEach_ = false;
  std::atomic<IfExists> policy_ = IfExists::Replace;
  const std::atomic<DiskWatch::Room>* room_ = nullptr;
  OutputClaims* claims_ = nullptr;
};

/// Whether its time passes even when no frame comes.
bool FollowsWallClock(const SourceSpec& source);

/// `path`, or if a file is there the first free one of "NAME.2.EXT", "NAME.3.EXT" and so on.
std::filesystem::path FirstFreeName(const std::filesystem::path& path);

}  // namespace MxBase
