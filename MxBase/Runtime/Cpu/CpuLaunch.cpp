// Runs the blocks of a module's function.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Runtime/Command.h"
#include "MxBase/Runtime/Cpu/CpuModule.h"

namespace MxBase {
namespace {

struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

size_t LinesFor(size_t bytes) {
  return (bytes + sizeof(CacheLine) - 1) / sizeof(CacheLine);
}

// One run of a launch. Each thread that takes part has a lane, which is its place in the scratch memory.
class Grid : public std::enable_shared_from_this<Grid> {
 public:
  Grid(MxKernelFunction function, const MxLaunch& launch, const LaunchOptions& options, CacheLine* scratch)
      : function_(function), launch_(launch), options_(options), scratch_(scratch) {}

  // The caller works too, and waits only for blocks that have begun: never for a worker to come free.
  void RunShared(const WorkerPool::Poster& post, int lanes) {
    try {
      for (int lane = 1; lane < lanes; ++lane) {
        post(std::numeric_limits<int>::max(), [self = shared_from_this(), lane] { self->Help(lane); });
      }
    } catch (...) {
      Abort(CurrentError());
    }
    TakeBlocks(0);
    std::unique_lock lock(mutex_);
    closed_ = true;
    changed_.wait(lock, [this] { return active_ == 0; });
  }

  // On threads of their own: two launches that each held some of the pool's workers would wait for each other for ever.
  void RunTogether() {
    active_ = options_.blocks;
    const auto run = [this](int block) {
      RunBlock(block, block);
      const std::scoped_lock lock(mutex_);
      --active_;
      OpenBarrierIfFull();
    };
    std::vector<std::jthread> threads;
    try {
      for (int block = 1; block < options_.blocks; ++block) threads.emplace_back(run, block);
    } catch (...) {
      Abort({ErrorCode::OutOfMemory, fmt::format("cannot start a thread for a block: {}", CurrentError().what())});
    }
    run(0);
  }

  // It takes the error along, so that a late helper shares nothing with the stream.
  void ThrowIfFailed() {
    if (const std::optional<Error> failure = std::exchange(failure_, std::nullopt)) throw Error(*failure);
  }

 private:
  void Help(int lane) {
    std::unique_lock lock(mutex_);
    if (closed_) return;  // The command, and all that the references here point to, may be gone.
    ++active_;
    lock.unlock();
    TakeBlocks(lane);
    lock.lock();
    if (--active_ == 0) changed_.notify_all();
  }

  void TakeBlocks(int lane) {
    for (int64_t block = next_++; block < options_.blocks && !failed_; block = next_++) RunBlock(block, lane);
  }

  void RunBlock(int64_t place, int lane) {
    if (failed_) return;
    const MxBlock block{static_cast<uint32_t>(options_.blockOffset + place),
                        static_cast<uint32_t>(options_.blocks),
                        static_cast<uint32_t>(options_.blockOffset),
                        scratch_ + lane * LinesFor(options_.scratchBytes),
                        options_.scratchBytes,
                        [](const MxBlock* self) { return static_cast<Grid*>(self->runtime)->Barrier(); },
                        this};
    try {
      if (const char* message = function_(&launch_, &block)) throw Error(ErrorCode::InvalidArgument, message);
    } catch (...) {  // A module in C++ may throw, too.
      const Error error = CurrentError();
      Abort({error.Code(), fmt::format("block {} failed: {}", block.index, error.what())});
    }
    CheckTime();
  }

  const char* Barrier() {
    if (!options_.cooperative) {
      Abort({ErrorCode::InvalidArgument, "it calls the barrier, so its launch must be cooperative"});
    }
    CheckTime();
    std::unique_lock lock(mutex_);
    const uint64_t round = round_;
    ++waiting_;
    OpenBarrierIfFull();
    changed_.wait(lock, [&] { return round_ != round || failed_; });
    return failed_ ? "the launch has failed" : nullptr;
  }

  void OpenBarrierIfFull() {
    if (failed_ || waiting_ < active_) return;
    waiting_ = 0;
    ++round_;
    changed_.notify_all();
  }

  void CheckTime() {
    if (options_.timeLimit.count() == 0 || std::chrono::steady_clock::now() - start_ <= options_.timeLimit) return;
    Abort({ErrorCode::Timeout, fmt::format("it ran past its time limit of {} s", ToSeconds(options_.timeLimit))});
  }

  // The first failure counts. No block begins after it, and none stays at the barrier.
  void Abort(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (!failed_.exchange(true)) failure_ = error;
    changed_.notify_all();
  }

  MxKernelFunction function_;
  const MxLaunch& launch_;
  const LaunchOptions& options_;
  CacheLine* scratch_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<int64_t> next_ = 0;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Error> failure_;
  bool closed_ = false;
  int active_ = 0;  // The helpers at work or, in a cooperative launch, the blocks that have not returned.
  int waiting_ = 0;
  uint64_t round_ = 0;
};

class CpuLaunch final : public Kernel {
 public:
  CpuLaunch(std::shared_ptr<const CpuModule> module, size_t entry, const LaunchConfig& config, WorkerPool::Poster post,
            int workers)
      : module_(std::move(module)),
        function_(module_->Function(entry)),
        options_(config.options),
        post_(std::move(post)),
        lanes_(std::min(options_.blocks, workers)),
        deviceArguments_(config.deviceArguments),
        argumentBytes_(config.hostArguments.size()),
        arguments_(LinesFor(argumentBytes_)) {
    auto* copy = reinterpret_cast<std::byte*>(arguments_.data());
    std::ranges::copy(config.hostArguments, copy);
    for (const auto& [at, target] : config.slots) {
      const std::byte* address = copy + target;
      std::memcpy(copy + at, static_cast<const void*>(&address), sizeof address);
    }
  }

  size_t WorkspaceBytes() const override { return lanes_ * LinesFor(options_.scratchBytes) * sizeof(CacheLine); }

  void Run(const Command& command) const override {
    // Every address is taken here, on the thread that runs the command.
    const auto inputs = static_cast<uint32_t>(command.inputs.size() - (deviceArguments_ ? 1 : 0));
    std::vector<MxTensor> views;
    views.reserve(inputs + command.outputs.size());
    for (const Tensor& input : std::span(command.inputs).first(inputs)) views.push_back(ViewOf(input));
    for (const Tensor& output : command.outputs) views.push_back(ViewOf(output));
    MxLaunch launch{views.data(),      views.data() + inputs, inputs, static_cast<uint32_t>(command.outputs.size()),
                    arguments_.data(), argumentBytes_};
    if (deviceArguments_) {
      launch.arguments = command.inputs.back().Data();
      launch.argumentBytes = command.inputs.back().Desc().ByteSize();
    }

    const auto grid = std::make_shared<Grid>(function_, launch, options_, command.workspace.Data<CacheLine>());
    if (options_.cooperative) {
      grid->RunTogether();
    } else {
      grid->RunShared(post_, lanes_);
    }
    grid->ThrowIfFailed();
  }

 private:
  std::shared_ptr<const CpuModule> module_;
  MxKernelFunction function_;
  LaunchOptions options_;
  WorkerPool::Poster post_;
  int lanes_;
  bool deviceArguments_;
  size_t argumentBytes_;
  std::vector<CacheLine> arguments_;
};

}  // namespace

std::shared_ptr<const Kernel> MakeCpuLaunch(const std::shared_ptr<const ModuleBackend>& module, size_t entry,
                                            const LaunchConfig& config, const WorkerPool::Poster& post, int workers) {
  CheckCooperative(config.options, workers);
  auto cpuModule = std::dynamic_pointer_cast<const CpuModule>(module);
  return cpuModule ? std::make_shared<CpuLaunch>(std::move(cpuModule), entry, config, post, workers) : nullptr;
}

}  // namespace MxBase
