#pragma once

#include <future>

#include "MxBase/Pipeline/Scheduler/Runner.h"
#include "MxBase/Service/EventLog.h"
#include "MxBase/Service/SourceTable.h"

namespace MxBase::Service {

/// One reading of the pipeline's file, and its run on a thread of its own.
class ServedRun final : public RunObserver {
 public:
  /// Reads the file unless `root` is given. Throws one Error that lists every mistake.
  ServedRun(const std::string& file, const std::optional<ConfigNode>& root, const PipelineOptions& options,
            SourceTable& table, EventLog& events);
  ServedRun(const ServedRun&) = delete;
  ServedRun& operator=(const ServedRun&) = delete;
  ~ServedRun() override;

  Runner& GetRunner() { return *runner_; }
  const ConfigNode& Root() const { return root_; }
  /// Its event databases. One whose path holds {source} keeps that.
  const std::vector<std::filesystem::path>& EventStores() const { return stores_; }

  /// Before Start. It does nothing if the file has a source of that name.
  void Adopt(const std::string& name, const Params& keys);
  /// Takes over the table, and returns once it runs. Throws if it cannot.
  void Start();
  /// Returns once its outputs are finished.
  void Finish();

 private:
  void OnStart() override { started_.set_value(); }
  bool WantsPictureOf(const Node& node) const override;
  bool IsWatching(const std::string& source) const override { return table_.IsWatched(source); }
  void OnFrame(const Frame& frame, const Image& picture, const Mapping& toPicture) override;
  void OnEvents(const Result& result) override;
  void OnSourceClosed(const SourceSummary& source) override { table_.NoteClosed(source); }

  SourceTable& table_;
  EventLog& events_;
  ConfigNode root_;
  std::vector<std::filesystem::path> stores_;
  std::optional<Runner> runner_;
  size_t sourcesOfFile_ = 0;
  std::promise<void> started_;
  std::thread thread_;
};

}  // namespace MxBase::Service
