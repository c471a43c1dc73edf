#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "MxBase/Pipeline/Result.h"
#include "MxBase/Pipeline/Settings.h"
#include "MxBase/Pipeline/Summary.h"

namespace MxBase {

struct PipelineOptions {
  /// Each is `[NAME=]URI`. Together they replace the file's sources.
  std::vector<std::string> inputs;
  /// Where relative output paths go.
  std::string outputFolder = "out";
  /// Each is `STAGE.KEY=VALUE`.
  std::vector<std::string> overrides;
  Settings settings;
};

/// A checked pipeline, which runs once.
class Pipeline {
 public:
  /// These open no source, download nothing and write nothing. They throw one Error that lists every mistake, each as
  /// `file:line:column: message`. Input paths are relative to the file or, for text, to the working folder.
  static Pipeline FromFile(const std::string& path, const PipelineOptions& options = {});
  static Pipeline FromText(const std::string& yaml, const PipelineOptions& options = {});

  Pipeline(Pipeline&&) noexcept;
  Pipeline& operator=(Pipeline&&) noexcept;
  ~Pipeline();

  /// Call it before Run. Results come one at a time on a thread of the pipeline's, in order within each source. A slow
  /// callback slows the pipeline; one that throws counts as a failed output.
  void OnResult(std::function<void(const Result&)> callback);

  /// Runs until every source has ended, or until Stop, and finishes the outputs. It throws only before it has touched
  /// any output, as when a model cannot be fetched. Later failures are logged, and listed in the summary.
  Summary Run();

  /// These two may be called from any thread at any time, though not from a signal handler.
  void Stop();
  Progress GetProgress() const;

  /// The expanded graph with its tensors and fusions, for the first source's picture.
  std::string Explain() const;

 private:
  class Impl;
  explicit Pipeline(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace MxBase
