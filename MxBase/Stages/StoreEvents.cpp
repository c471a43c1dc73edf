#include <algorithm>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Delivery/EventStore.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/OutputPath.h"

namespace MxBase {
namespace {

class StoreEvents final : public Stage {
 public:
  explicit StoreEvents(const StageSetup& setup) : path_(setup), key_{setup.outputFolder} {
    if (path_.Typed() == "-") setup.diagnostics.Add(setup.node.Where("path"), "a database needs the path of a file");
  }

  Order GetOrder() const override { return Order::PerSource; }
  bool IsOutput() const override { return true; }
  std::vector<std::string> Describe(FrameShape&) override { return {path_.Description()}; }

  void Prepare(const RunSetup& setup) override {
    path_.Prepare(setup);
    carryovers_ = &setup.carryovers;
    key_.resumes = setup.resumes;
  }

  void Admit(const std::vector<const SourceSpec*>& sources) override {
    std::optional<EventStore> earlier;
    for (const SourceSpec* source : sources) {
      const std::filesystem::path path = path_.Resolve({source->name});
      path_.Claim(path, path_.Uses("source") ? source->name : "");
      // One that comes back goes on from where OnSourceEnd leaves it, which may not be on the disk yet.
      if (!admitted_.contains(source->name) && exists(path)) {
        if (!earlier || path_.Uses("source")) earlier.emplace(path, key_, Database::Access::Inspect);
        carryovers_->Set(source->name, earlier->CarryoverOf(source->name));
      }
      admitted_.insert(source->name);
    }
  }

  void OnSourceStart(StageContext& context) override {
    const std::string& source = context.GetSource().name;
    context.SourceState<Carryover>() = carryovers_->Of(source);
    context.Offload([this, source] {
      EventStore& store = StoreOf(source);
      if (key_.resumes) store.Undo(source);
    });
  }

  void Process(Frame& frame, StageContext& context) override { OnEvents(frame, context); }

  void OnEvents(const Result& result, StageContext& context) override {
    auto& reached = context.SourceState<Carryover>();
    const int64_t lastTrack = reached.lastTrack;
    for (const Object& object : result.objects)
      reached.lastTrack = std::max(reached.lastTrack, object.track.value_or(0));
    if (result.events.empty() && reached.lastTrack == lastTrack) return;
    for (const auto& [name, line] : result.lines) reached.lines[name] = line;
    std::vector<std::string> events;
    events.reserve(result.events.size());
    for (const ResultEvent& event : result.events) events.push_back(ToJson(event, result));
    context.Offload([this, source = result.source, events = std::move(events), reached] {
      StoreOf(source).Save(source, events, reached);
    });
  }

  void OnSourceEnd(StageContext& context) override {
    const std::string& source = context.GetSource().name;
    carryovers_->Set(source, context.SourceState<Carryover>());
    if (path_.Uses("source")) context.Offload([this, path = path_.Resolve({source})] { stores_.erase(path); });
  }

  void Finish() override { stores_.clear(); }

 private:
  EventStore& StoreOf(const std::string& source) {
    const std::filesystem::path path = path_.Resolve({source});
    return stores_.try_emplace(path, path, key_, Database::Access::Write).first->second;
  }

  OutputPath path_;
  EventStore::RunKey key_;
  Carryovers* carryovers_ = nullptr;
  std::set<std::string> admitted_;
  std::map<std::filesystem::path, EventStore> stores_;  // Only offloaded work touches it.
};

}  // namespace

StageType StoreEventsStageType() {
  return {{"store_events",
           "Keeps events in an SQLite database, from which line counters and track numbers go on in the next run.",
           {OutputPath::PathParam("It may hold {source}. A database that exists is added to.").Default("events.db")}},
          &Create<StoreEvents>};
}

}  // namespace MxBase
