#pragma once

#include <string>
#include <vector>

#include "MxBase/Core/Params.h"

namespace MxBase::Service {

/// What a source that is added over HTTP may open.
class SourcePolicy {
 public:
  /// Throws if a folder does not exist.
  SourcePolicy(std::vector<std::string> schemes, const std::vector<std::string>& folders);

  /// Gives the keys, with a file's real path as its `uri`. Throws an HttpError if they are not allowed.
  Params Check(const std::string& name, Params keys) const;

  const std::vector<std::string>& Schemes() const { return schemes_; }
  const std::vector<std::string>& Folders() const { return folders_; }

 private:
  void CheckUrl(const std::string& key, const std::string& url) const;
  std::string FindFile(const std::string& typed) const;

  std::vector<std::string> schemes_;
  std::vector<std::string> folders_;
};

}  // namespace MxBase::Service
