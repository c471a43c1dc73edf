#include "MxBase/Model/Engines/Native/Slot.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <utility>

#include "MxBase/Core/Seconds.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace MxBase::Native {
namespace {

// Dead channels hold numbers so small that Intel's cores would take a hundred times as long over them.
class TinyNumbersAsZero {
#ifdef __x86_64__
 public:
  TinyNumbersAsZero() { _mm_setcsr(before_ | kFlushToZeroAndTreatAsZero); }
  TinyNumbersAsZero(const TinyNumbersAsZero&) = delete;
  TinyNumbersAsZero& operator=(const TinyNumbersAsZero&) = delete;
  ~TinyNumbersAsZero() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned kFlushToZeroAndTreatAsZero = 0x8040;
  unsigned before_ = _mm_getcsr();
#endif
};

float* ScratchOfThread(int64_t floats) {
  thread_local AlignedFloats scratch;
  if (scratch.Size() < floats) scratch = AlignedFloats(floats);
  return scratch.Data();
}

}  // namespace

// Some bands of one picture, or for a pass of one step some groups of rows.
struct Slot::Task {
  int64_t picture = 0;
  RowRange units;
  float* scratch = nullptr;
  int64_t band = 0;

  int64_t FirstRowOf(const Pass::Window& window, int64_t inBand) const {
    return inBand == units.begin ? window.rows[inBand].begin : window.keptFrom[inBand];
  }
};

Slot::Slot(std::shared_ptr<const Program> program) : program_(std::move(program)), arena_(program_->arenaFloats) {
  for (const Buffer& buffer : program_->steps.buffers) {
    float* start = buffer.home == Buffer::Home::Arena ? arena_.Data() + buffer.place : nullptr;
    starts_.push_back(buffer.values ? const_cast<float*>(buffer.values->data()) : start);
  }
  for (const Step& step : program_->steps.list) {
    if (!step.scores) continue;
    distances_.resize(std::max<size_t>(distances_.size(), CountOf(step.output.shape) / step.output.Channels()));
    farthest_ = std::max(farthest_, step.gate.reach);
  }
}

void Slot::Run(const Call& call) {
  for (size_t i = 0; i < starts_.size(); ++i) {
    const Buffer& buffer = program_->steps.buffers[i];
    if (buffer.home == Buffer::Home::Input) starts_[i] = const_cast<float*>(call.input);
    if (buffer.home == Buffer::Home::Output) starts_[i] = call.outputs[buffer.place];
  }
  ScratchOfThread(program_->scratchFloats);  // Now, since a shared job must not throw.
  measured_ = kNone;
  for (const Pass& pass : program_->passes) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = call.seconds.empty() ? Clock::time_point() : Clock::now();
    RunPass(pass, call);
    if (!call.seconds.empty()) call.seconds[&pass - program_->passes.data()] += ToSeconds(Clock::now() - start);
  }
  crew_.Dismiss();
}

void Slot::RunPass(const Pass& pass, const Call& call) {
  const Step& last = program_->steps.list[pass.first + pass.count - 1];
  const Layer::Facts& facts = program_->layers[pass.first + pass.count - 1]->About();
  if (last.scores && std::exchange(measured_, last.gate.scores) != last.gate.scores)
    MeasureDistances(last, call.leastScore);
  const int64_t each = pass.bands.empty() ? DivideUp(facts.rows, facts.rowMultiple) : std::ssize(pass.bands);
  const int64_t units = each * (facts.onPictures ? last.output.shape[0] : 1);
  const int threads =
      call.pool != nullptr ? crew_.Recruit(*call.pool, std::min(call.threads, program_->mostThreads)) : 1;
  const auto parts = static_cast<int>(std::min<int64_t>(threads, units));
  const auto runPart = [&](int part) {
    [[maybe_unused]] const TinyNumbersAsZero flushing;
    const int64_t end = units * (part + 1) / parts;
    for (int64_t unit = units * part / parts; unit < end; unit += each - unit % each) {
      const int64_t picture = unit / each;
      const Task task{
          picture, {unit % each, std::min(each, end - picture * each)}, ScratchOfThread(program_->scratchFloats)};
      if (pass.bands.empty()) {
        RunStep(pass, pass.first, task,
                {task.units.begin * facts.rowMultiple, std::min(task.units.end * facts.rowMultiple, facts.rows)});
      } else {
        RunBands(pass, task);
      }
    }
  };
  parts == 1 ? runPart(0) : crew_.Share(parts, runPart);
}

void Slot::RunBands(const Pass& pass, const Task& whole) const {
  Task task = whole;
  for (task.band = task.units.begin; task.band < task.units.end; ++task.band) {
    const int64_t band = task.band;
    const bool follows = band > task.units.begin;
    for (const Pass::Window& window : pass.windows) {
      if (!follows || window.keptFrom[band] >= window.rows[band - 1].end) continue;
      float* start = task.scratch + window.offset;
      std::memmove(start, start + (window.keptFrom[band] - task.FirstRowOf(window, band - 1)) * window.pitch,
                   (window.rows[band - 1].end - window.keptFrom[band]) * window.pitch * sizeof(float));
    }
    for (size_t i = 0; i < pass.count; ++i) {
      const RowRange rows{follows ? pass.bands[band - 1][i].end : pass.bands[band][i].begin, pass.bands[band][i].end};
      if (rows.begin < rows.end) RunStep(pass, pass.first + i, task, rows);
    }
  }
}

void Slot::RunStep(const Pass& pass, size_t index, const Task& task, RowRange rows) const {
  const Step& step = program_->steps.list[index];
  const Layer& layer = *program_->layers[index];
  const auto addressOf = [&](const View& view) {
    if (program_->steps.buffers[view.buffer].home != Buffer::Home::Band)
      return starts_[view.buffer] + view.offset + task.picture * view.strides[0];
    // Where row 0 would be, if the window held it.
    const Pass::Window& window = *std::ranges::find(pass.windows, view.buffer, &Pass::Window::buffer);
    return task.scratch + (window.offset + view.offset - task.FirstRowOf(window, task.band) * window.pitch);
  };
  const Operands operands{{addressOf(step.inputs[0]), step.inputs.size() > 1 ? addressOf(step.inputs[1]) : nullptr},
                          addressOf(step.output),
                          task.scratch + pass.windowFloats};
  if (!step.scores) return layer.Run(operands, {rows.begin, rows.end, 0, step.output.Width()});
  for (int64_t row = rows.begin; row < rows.end; ++row) RunNearCells(index, operands, task.picture, row);
}

void Slot::MeasureDistances(const Step& step, float leastScore) {
  // A little low, so that rounding here decides nothing.
  const float lowered = std::min(leastScore, 0.999F) * 0.99F;
  const float least = step.gate.logits ? std::log(lowered / (1 - lowered)) : lowered;
  const View& scores = *step.scores;
  const int64_t height = scores.Height();
  const int64_t width = scores.Width();
  const auto reduce = program_->kernels.reduceRow;
  std::fill_n(distances_.begin(), scores.shape[0] * height * width, UINT8_MAX);
  for (int64_t picture = 0; picture < scores.shape[0]; ++picture) {
    const float* values = starts_[scores.buffer] + scores.offset + picture * scores.strides[0];
    for (int64_t cell = 0; cell < height * width; ++cell, values += scores.PixelStep()) {
      if ((scores.Channels() == 1 ? *values : reduce(Reduction::Max, values, scores.Channels())) < least) continue;
      const auto [y, x] = std::div(cell, width);
      for (int64_t v = std::max<int64_t>(y - farthest_, 0); v <= std::min(y + farthest_, height - 1); ++v) {
        for (int64_t u = std::max<int64_t>(x - farthest_, 0); u <= std::min(x + farthest_, width - 1); ++u) {
          uint8_t& distance = distances_[(picture * height + v) * width + u];
          distance = static_cast<uint8_t>(std::min<int64_t>(distance, std::max(std::abs(v - y), std::abs(u - x))));
        }
      }
    }
  }
}

void Slot::RunNearCells(size_t index, const Operands& operands, int64_t picture, int64_t row) const {
  const Step& step = program_->steps.list[index];
  const View& out = step.output;
  const uint8_t* distances = distances_.data() + (picture * out.Height() + row) * out.Width();
  for (int64_t left = 0, right = 0; left < out.Width(); left = right) {
    const bool near = distances[left] <= step.gate.reach;
    while (right < out.Width() && (distances[right] <= step.gate.reach) == near) ++right;
    if (near) {
      program_->layers[index]->Run(operands, {row, row + 1, left, right});
    } else if (step.gate.clears) {
      constexpr float kZero = 0;
      program_->kernels.map({.rows = right - left,
                             .length = out.Channels(),
                             .a = {&kZero},
                             .out = {operands.output + out.OffsetOf(row, left), out.PixelStep(), 1}});
    }
  }
}

}  // namespace MxBase::Native
