#pragma once

#include <optional>

#include "MxBase/Pipeline/Results/OutputPath.h"

namespace MxBase {

/// Names the files of one recording, one after another. It looks at the disk, so only offloaded work may use it.
class SegmentNames {
 public:
  /// `source` is empty for a recording that all sources share.
  SegmentNames(const OutputPath& path, std::string source) : path_(path), source_(std::move(source)) {}

  /// The path of the next file, whose first frame has the timestamp `start`. Under `append` the numbers go on from the
  /// highest on the disk. Under `replace` the first call removes the numbered files of the earlier recording.
  std::filesystem::path Next(std::optional<Timestamp> start);

 private:
  std::filesystem::path Numbered(int64_t number) const;
  int64_t NumberAfterExisting() const;
  void RemoveExisting() const;

  const OutputPath& path_;
  std::string source_;
  int64_t number_ = 0;
  std::filesystem::path last_;
};

}  // namespace MxBase
