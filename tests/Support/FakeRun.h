#pragma once

#include <map>
#include <optional>

#include "MxBase/Pipeline/Scheduler/Scheduler.h"

namespace MxBase {

/// A stage that does what the test says.
struct FakeStage final : Stage {
  void Process(Frame& frame, StageContext& context) override { process(frame, context); }
  void On(const Notice& heard, StageContext& context) override {
    static const std::map<Notice::Kind, const char*> names{
        {Notice::SourceStart, "start"}, {Notice::Gap, "jump"}, {Notice::Events, "events"}, {Notice::SourceEnd, "end"}};
    if (names.contains(heard.kind)) notice(names.at(heard.kind), context);
  }
  void Finish() override { finish(); }

  Traits traits;
  std::function<void(Frame&, StageContext&)> process = [](Frame&, StageContext&) {};
  std::function<void(const char*, StageContext&)> notice = [](const char*, StageContext&) {};
  std::function<void()> finish = [] {};
};

/// Frames without pixels, through fake stages. No other test code builds a Scheduler or a SourceSpec.
class FakeRun {
 public:
  using Process = std::function<void(Frame&, StageContext&)>;
  /// Sees each frame's reading before the scheduler does, and may change it or throw.
  using Edit = std::function<void(Reading&)>;

  /// Node 0 stands for `decode`.
  explicit FakeRun(int workers) : device_(Device::Open("cpu", {.workers = workers})) { AddStage(Traits::Order::Any); }

  void AddSource(const std::string& name, int frames, double interval = 1, Edit edit = nullptr) {
    scripts_.emplace(name, Script{frames, interval, std::move(edit)});
  }

  /// With no `inputs` it follows the stage before.
  FakeStage& AddStage(Traits::Order order, Process process = nullptr, std::vector<size_t> inputs = {},
                      std::vector<std::string> sources = {}) {
    auto stage = std::make_unique<FakeStage>();
    FakeStage& added = *stage;
    added.traits.order = order;
    if (process) added.process = std::move(process);
    if (inputs.empty() && !graph_.empty()) inputs = {graph_.size() - 1};
    graph_.push_back({.name = "stage" + std::to_string(graph_.size()),
                      .inputs = std::move(inputs),
                      .sources = std::move(sources),
                      .stage = std::move(stage)});
    return added;
  }

  Summary Run() {
    AddStage(Traits::Order::PerSource, nullptr, Leaves(graph_));
    for (Node& node : graph_) node.contract.traits = static_cast<FakeStage&>(*node.stage).traits;
    scheduler_.emplace(
        graph_, device_, [this](const SourceSpec& spec) { return std::make_unique<Player>(scripts_.at(spec.name)); },
        [this](const Result& result) { results[result.source].push_back(result); });
    for (const auto& [name, script] : scripts_) scheduler_->Add({.name = name});
    return scheduler_->Run();
  }

  /// For a stage to call during the run.
  void Stop() { scheduler_->Stop(); }

  /// What the application got, for each source.
  std::map<std::string, std::vector<Result>> results;

 private:
  struct Script {
    int frames;
    double interval;
    Edit edit;
  };

  class Player final : public Source {
   public:
    explicit Player(Script script) : script_(std::move(script)) {}

    Reading Read() override {
      if (next_ == script_.frames) return {};
      Reading reading{Reading::Kind::Frame};
      reading.frame.frame = next_;
      reading.frame.time = next_++ * script_.interval;
      if (script_.edit) script_.edit(reading);
      return reading;
    }

   private:
    Script script_;
    int next_ = 0;
  };

  Device device_;
  std::map<std::string, Script> scripts_;
  Graph graph_;
  std::optional<Scheduler> scheduler_;
};

}  // namespace MxBase
