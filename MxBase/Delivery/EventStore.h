#pragma once

#include <string>
#include <vector>

#include "MxBase/Delivery/Database.h"
#include "MxBase/Pipeline/Carryover.h"

namespace MxBase {

/// Events, and what each source has reached. Every row names the run that wrote it, so that a resumed run can take back
/// what it left half done.
class EventStore {
 public:
  struct RunKey {
    /// Tells pipelines that share the file apart.
    std::filesystem::path outputFolder;
    bool resumes = false;
  };

  EventStore(const std::filesystem::path& path, const RunKey& key, Database::Access access);

  /// Leaves out the run that is being resumed.
  Carryover CarryoverOf(const std::string& source);

  /// As JSON, oldest first.
  std::vector<std::string> LatestEvents(int64_t count);

  /// Removes what this run has stored of the source.
  void Undo(const std::string& source);
  /// In one transaction. `events` are JSON; one whose id is there already is left out.
  void Save(const std::string& source, const std::vector<std::string>& events, const Carryover& reached);

 private:
  Database database_;
  int64_t run_ = 0;
};

}  // namespace MxBase
