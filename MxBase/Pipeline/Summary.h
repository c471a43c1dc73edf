#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace MxBase {

struct SourceSummary {
  enum class Status { Done, Failed, Interrupted };

  std::string name;
  std::string uri;  ///< Without any password.
  Status status = Status::Done;
  std::string error;  ///< The first failure of the source, of one of its frames, or of one of its outputs.
  int64_t frames = 0;
  int64_t objects = 0;
};

struct StageSummary {
  std::string name;
  int64_t frames = 0;
  double seconds = 0;  ///< Added up over all threads.
};

struct Summary {
  int64_t frames = 0;
  int64_t objects = 0;
  double seconds = 0;
  std::vector<SourceSummary> sources;
  std::vector<StageSummary> stages;
  /// How often the device's pool had to allocate during the run, and how many frames had finished at the last time.
  size_t deviceAllocations = 0;
  int64_t lastAllocationFrame = 0;
  /// Whether any source or output failed. The rest was still processed.
  bool failed = false;
  /// Whether a stop left some of the files unfinished.
  bool interrupted = false;
};

std::string ToJson(const Summary& summary);

struct Progress {
  int64_t frames = 0;
  size_t sourcesDone = 0;
  size_t sources = 0;
  double fraction = 0;  ///< An estimate, from 0 to 1.
};

}  // namespace MxBase
