#pragma once

#include "MxBase/Model/Engines/Native/Program.h"
#include "MxBase/Ops/Layers/Packing.h"
#include "MxBase/Runtime/Crew.h"

namespace MxBase::Native {

/// The memory in which a program runs, one run at a time. After its first on a thread, a run allocates nothing.
class Slot {
 public:
  struct Call {
    const float* input = nullptr;
    std::span<float* const> outputs;
    /// Gated layers leave out the cells that score less.
    float leastScore = 0;
    /// Its idle workers help, up to `threads` with the caller.
    const WorkerPool* pool = nullptr;
    int threads = 1;
    /// If it is not empty, the time of each pass is added to its entry.
    std::span<double> seconds;
  };

  explicit Slot(std::shared_ptr<const Program> program);
  void Run(const Call& call);

 private:
  struct Task;
  void RunPass(const Pass& pass, const Call& call);
  void RunBands(const Pass& pass, const Task& task) const;
  void RunStep(const Pass& pass, size_t index, const Task& task, RowRange rows) const;
  void MeasureDistances(const Step& step, float leastScore);
  void RunNearCells(size_t index, const Operands& operands, int64_t picture, int64_t row) const;

  std::shared_ptr<const Program> program_;
  AlignedFloats arena_;
  /// Of each buffer that is no window.
  std::vector<float*> starts_;
  /// For each cell of the current gate, how far the nearest that passes is.
  std::vector<uint8_t> distances_;
  Id measured_ = kNone;
  int64_t farthest_ = 0;
  Crew crew_;
};

}  // namespace MxBase::Native
