#include "MxBase/Service/Supervisor.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Delivery/EventStore.h"
#include "MxBase/Service/ServedRun.h"

namespace MxBase::Service {
namespace {

using namespace std::chrono_literals;
using enum ServiceState;

constexpr auto kTendInterval = 1s;
constexpr size_t kSamples = 5;

bool IsOpen(const Runner& runner, const std::string& name) {
  return std::ranges::count(runner.Sources(), name, &SourceSummary::name) > 0;
}

// The running pipeline has locked the outboxes.
bool IsCheckableOutput(const Node& node) {
  return node.Is().IsOutput() && !node.Is().keepsOutbox;
}

std::vector<PipelineView::Stage> StagesOf(const Graph& graph) {
  std::vector<PipelineView::Stage> stages;
  for (size_t i = 0; i + 1 < graph.size(); ++i) {
    const Node& node = graph[i];

    PipelineView::Stage stage{node.name, node.type, {}, node.sources};
    for (const size_t input : node.inputs) stage.inputs.push_back(graph[input].name);
    stages.push_back(std::move(stage));
  }
  return stages;
}

}  // namespace

Supervisor::Supervisor(std::string file, PipelineOptions options, SourcePolicy policy)
    : file_(std::move(file)), options_(std::move(options)), policy_(std::move(policy)) {
  options_.runUntilStopped = true;
  current_ = Build(std::nullopt);
}

Supervisor::~Supervisor() = default;

Supervisor::RunPointer Supervisor::Build(const std::optional<ConfigNode>& root) {
  auto next = std::make_shared<ServedRun>(file_, root, options_, table_, events_);
  for (const auto& [name, keys] : added_) {
    try {
      next->Adopt(name, policy_.Check(name, keys));
    } catch (const std::runtime_error& error) {
      Fail(ErrorCode::Config, "the source '{}', which was added over HTTP, cannot go on; remove it first: {}", name,
           error.what());
    }
  }
  const std::scoped_lock lock(mutex_);
  coming_ = next;
  if (state_ == Stopping) next->GetRunner().Stop();
  return next;
}

void Supervisor::Start() {
  const std::scoped_lock changing(changing_);
  const RunPointer first = Current();
  const auto store = std::ranges::find_if(first->EventStores(), [](const auto& path) { return exists(path); });
  if (store != first->EventStores().end()) {
    EventStore earlier(*store, {options_.outputFolder}, Database::Access::Inspect);
    events_.Restore(earlier.LatestEvents(EventLog::kCapacity));
  }
  Launch(first);
  SetState(Running);
}

void Supervisor::Launch(const RunPointer& next) {
  next->Start();
  std::erase_if(added_, [this](const auto& source) { return table_.OriginOf(source.first) != Origin::Api; });
  RunPointer replaced;
  const std::scoped_lock lock(mutex_);
  replaced = std::exchange(current_, next);
  samples_.clear();
  ++generations_;
}

bool Supervisor::Tend() {
  {
    std::unique_lock lock(mutex_);
    if (stateChanged_.wait_for(lock, kTendInterval, [this] { return state_ == Stopping; })) return false;
    samples_.push_back(current_->GetRunner().GetTimings());
    if (samples_.size() > kSamples) samples_.pop_front();
  }
  previews_.Tend(Current()->GetRunner().GetChecked().place.device.Workers());
  if (const std::unique_lock changing(changing_, std::try_to_lock); changing) {
    table_.Prune(Current()->GetRunner().Sources());
    std::erase_if(added_, [this](const auto& source) { return !table_.OriginOf(source.first); });
  }
  return true;
}

void Supervisor::Stop() {
  SetState(Stopping);
  RunPointer coming;
  const std::scoped_lock lock(mutex_);
  current_->GetRunner().Stop();
  coming = coming_.lock();
  if (coming) coming->GetRunner().Stop();
}

void Supervisor::Finish() {
  Stop();
  const std::scoped_lock changing(changing_);
  Current()->Finish();
}

void Supervisor::Reload() {
  {
    const std::scoped_lock lock(mutex_);
    if (state_ == Reloading) Refuse(409, "another reload is under way");
    if (state_ != Running) Refuse(503, "the pipeline is not running");
    state_ = Reloading;
  }
  const std::scoped_lock changing(changing_);
  try {
    Replace();
  } catch (...) {
    const Error error = CurrentError();
    Log(LogLevel::Error, "the reload failed:\n{}", error.what());
    SetState(Running);
    const std::scoped_lock lock(mutex_);
    ++failedReloads_;
    throw HttpError(state_ == Stopping ? 503 : 422, error.what());
  }
  SetState(Running);
  Log(LogLevel::Info, "reloaded {}", file_);
}

void Supervisor::Replace() {
  const RunPointer old = Current();
  std::erase_if(added_, [&](const auto& source) {
    return table_.HasClosed(source.first) && !IsOpen(old->GetRunner(), source.first);
  });
  // Outputs are tried on a copy, since what they learn of their files is stale once the old pipeline has finished.
  RunPointer next = Build(std::nullopt);
  next->GetRunner().PrepareStages(&IsCheckableOutput);
  next = Build(next->Root());
  std::ignore = next->GetRunner().GetChecked().place.ToRunOn();
  next->GetRunner().PrepareStages([](const Node& node) { return !node.Is().IsOutput(); });

  old->Finish();
  const std::function<void()> restoreTable = table_.Checkpoint();
  try {
    Launch(next);
  } catch (...) {
    try {
      restoreTable();
      Launch(Build(old->Root()));
    } catch (...) {
      Log(LogLevel::Error, "the old pipeline cannot start again either:\n{}", CurrentError().what());
      SetState(Stopping);
    }
    throw;
  }
}

std::unique_lock<std::mutex> Supervisor::BeginChange() {
  for (std::unique_lock changing(changing_, std::defer_lock);; std::this_thread::sleep_for(5ms)) {
    if (State() != Running) Refuse(503, "the pipeline is starting, stopping or being replaced");
    if (changing.try_lock()) return changing;
  }
}

void Supervisor::AddSource(const std::string& name, const Params& keys) {
  const Params checked = policy_.Check(name, keys);
  const std::unique_lock changing = BeginChange();
  const RunPointer generation = Current();
  Runner& runner = generation->GetRunner();
  if (table_.OriginOf(name)) Refuse(409, "there is a source named '{}' already", name);
  // The last frames of one that was just removed would count as the new one's.
  for (const auto until = std::chrono::steady_clock::now() + 10s; IsOpen(runner, name);) {
    if (std::chrono::steady_clock::now() > until) Refuse(409, "the source named '{}' is still closing", name);
    std::this_thread::sleep_for(10ms);
  }
  try {
    std::vector<SourceSpec> sources = runner.GetChecked().ReadFurtherSources(name, checked);
    table_.Declare({sources.at(0), Origin::Api});
    if (generation->EventStores().empty()) runner.GoOnFrom(name, {});
    runner.AddSources(name, std::move(sources));
  } catch (const Error& error) {
    table_.Remove(name);
    throw HttpError(422, error.what());
  }
  added_[name] = keys;
  Log(LogLevel::Info, "{}: added over HTTP", name);
}

void Supervisor::RemoveSource(const std::string& name) {
  const std::unique_lock changing = BeginChange();
  const std::optional<Origin> origin = table_.OriginOf(name);
  if (!origin) Refuse(404, "there is no source named '{}'", name);
  if (origin == Origin::Stage) Refuse(409, "a stage makes '{}', so it cannot be removed", name);
  try {
    Current()->GetRunner().RemoveSource(name);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::NotFound) throw;  // It has ended by itself.
  }
  table_.Remove(name);
  added_.erase(name);
  Log(LogLevel::Info, "{}: removed over HTTP", name);
}

Supervisor::RunPointer Supervisor::Current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

ServiceState Supervisor::State() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Supervisor::SetState(ServiceState state) {
  const std::scoped_lock lock(mutex_);
  if (state_ != Stopping) state_ = state;
  stateChanged_.notify_all();
}

PipelineView Supervisor::View() const {
  const std::scoped_lock lock(mutex_);
  Runner& runner = current_->GetRunner();
  const CheckedPipeline& checked = runner.GetChecked();
  const Device& device = checked.place.device;
  PipelineView view{.file = std::filesystem::path(file_).filename(),
                    .state = state_,
                    .generation = generations_,
                    .started = started_,
                    .failedReloads = failedReloads_,
                    .workers = device.Workers(),
                    .devicePool = device.Statistics(MemoryKind::Device),
                    .hostPool = device.Statistics(MemoryKind::Host),
                    .stages = StagesOf(checked.graph),
                    .total = runner.GetTimings()};
  view.total.stages.resize(view.stages.size());  // There are none while it starts.
  view.recent = samples_.empty() ? view.total : view.total.Since(samples_.front());
  return view;
}

bool Supervisor::DiskIsLow() const {
  return State() == Running && Current()->GetRunner().DiskIsLow();
}

std::vector<SourceView> Supervisor::Sources() const {
  const bool reloading = State() == Reloading;
  std::vector<SourceView> views = table_.Views(Current()->GetRunner().Sources());
  for (SourceView& view : views) {
    if (reloading && view.state == SourceView::State::Done) view.state = SourceView::State::Pending;
  }
  return views;
}

}  // namespace MxBase::Service
