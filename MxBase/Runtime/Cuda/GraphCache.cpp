#include "MxBase/Runtime/Cuda/GraphCache.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <shared_mutex>

#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

using Graph = CudaHandle<cudaGraph_t, cudaGraphDestroy>;

std::atomic<int> pauses = 0;
std::shared_mutex recordings;

std::vector<int64_t> PlacementOf(std::span<const Command> run) {
  const DeviceAccess access;
  std::vector<int64_t> placement;
  placement.reserve(run.size() * 8);
  for (const Command& command : run) {
    for (const auto* tensors : {&command.inputs, &command.outputs}) {
      for (const Tensor& tensor : *tensors) {
        placement.push_back(reinterpret_cast<intptr_t>(tensor.Data()));
        placement.insert(placement.end(), tensor.ByteStrides().begin(), tensor.ByteStrides().end());
      }
    }
  }
  return placement;
}

// Null during a pause, or if another thread has spoiled the recording.
Graph Record(std::span<const Command> run, const GpuTarget& recorder) {
  const std::shared_lock lock(recordings);
  if (pauses > 0) return nullptr;
  // Relaxed, because the other modes forbid calls that the rest of the process has every right to make.
  CheckCuda(cudaStreamBeginCapture(recorder.stream, cudaStreamCaptureModeRelaxed), "begin a graph");
  std::exception_ptr failure;
  try {
    for (const Command& command : run) Dispatch(command, recorder);
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t recorded = nullptr;
  const cudaError_t status = cudaStreamEndCapture(recorder.stream, &recorded);
  Graph graph(recorded);
  if (status == cudaErrorStreamCaptureInvalidated) {
    cudaGetLastError();
    return nullptr;
  }
  if (failure) std::rethrow_exception(failure);
  CheckCuda(status, "record a graph");
  return graph;
}

// Launches that are queued already keep what they had.
bool Update(cudaGraphExec_t executable, cudaGraph_t graph) {
  cudaGraphExecUpdateResultInfo result{};
  const cudaError_t status = cudaGraphExecUpdate(executable, graph, &result);
  if (status != cudaErrorGraphExecUpdateFailure) CheckCuda(status, "update a graph");
  cudaGetLastError();
  return status == cudaSuccess;
}

}  // namespace

RecordingPause::RecordingPause() {
  ++pauses;
  const std::scoped_lock lock(recordings);
}

RecordingPause::~RecordingPause() {
  --pauses;
}

void GraphCache::Dispatch(std::span<const Command> commands, const GpuTarget& target) {
  for (size_t first = 0; first < commands.size();) {
    const std::span<const Command> rest = commands.subspan(first);
    const std::span run(rest.begin(), std::ranges::find_if_not(rest, OnlyQueues));
    if (run.size() < 2) {  // A graph of one command saves nothing.
      MxBase::Dispatch(commands[first++], target);
      continue;
    }
    if (cudaGraphExec_t graph = GraphFor(run, runs_[{first, run.size()}], target.ordinal)) {
      CheckCuda(cudaGraphLaunch(graph, target.stream), "launch a graph");
    } else {
      for (const Command& command : run) MxBase::Dispatch(command, target);
    }
    first += run.size();
  }
}

cudaGraphExec_t GraphCache::GraphFor(std::span<const Command> run, std::list<Placed>& recent, int ordinal) {
  std::vector<int64_t> placement = PlacementOf(run);
  if (const auto found = std::ranges::find(recent, placement, &Placed::placement); found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
    return found->graph.get();
  }
  if (!recorder_) recorder_ = MakeStream(ordinal);
  const Graph graph = Record(run, {ordinal, recorder_.get()});
  if (!graph) return nullptr;
  Executable executable;
  if (recent.size() == kPlacements) {
    executable = std::move(recent.back().graph);
    recent.pop_back();
  }
  if (!executable || !Update(executable.get(), graph.get())) {
    cudaGraphExec_t made = nullptr;
    CheckCuda(cudaGraphInstantiate(&made, graph.get(), 0), "instantiate a graph");
    executable.reset(made);
  }
  recent.push_front({std::move(placement), std::move(executable)});
  return recent.front().graph.get();
}

}  // namespace MxBase
