// Element-wise work on tensors with any strides, which covers every kind of copy too.
#include <algorithm>

#include "MxBase/Ops/Layers/Layer.h"

namespace MxBase::Layers {
namespace {

struct Loop {
  int64_t length = 1;
  // Of the two inputs and the output.
  std::array<int64_t, 3> steps{};
};

// Nested loops, the innermost first.
class Nest {
 public:
  void Add(const Loop& loop) {
    if (loop.length == 1) return;
    const auto continues = [&](const Loop& inner) {
      return std::ranges::equal(inner.steps, loop.steps, {}, [&](int64_t step) { return step * inner.length; });
    };
    if (count_ > 0 && continues(loops_[count_ - 1])) {
      loops_[count_ - 1].length *= loop.length;
    } else {
      loops_[count_++] = loop;
    }
  }

  void Run(const KernelSet& kernels, const Function& function, const Operands& operands) {
    constexpr int64_t kShort = 4;
    if (loops_[0].length < kShort && loops_[1].length > loops_[0].length) std::swap(loops_[0], loops_[1]);
    // A transposing copy uses all of each cache line that it reads.
    for (size_t i = 2; i < count_ && loops_[0].steps[0] > 1; ++i) {
      if (loops_[i].steps[0] == 1) std::swap(loops_[1], loops_[i]);
    }
    Walk(kernels, function, operands.inputs[0], operands.inputs[1], operands.output, std::max<size_t>(count_, 2) - 1);
  }

 private:
  void Walk(const KernelSet& kernels, const Function& function, const float* a, const float* b, float* out,
            size_t level) const {
    const auto& [length, steps] = loops_[level];
    if (level == 1) {
      const auto& inner = loops_[0].steps;
      return kernels.map({function,
                          length,
                          loops_[0].length,
                          {a, steps[0], inner[0]},
                          {b, steps[1], inner[1]},
                          {out, steps[2], inner[2]}});
    }
    for (int64_t i = 0; i < length; ++i)
      Walk(kernels, function, a + i * steps[0], b + i * steps[1], out + i * steps[2], level - 1);
  }

  std::array<Loop, Shape::kMaxRank + 1> loops_;
  size_t count_ = 0;
};

class Mapping final : public Layer {
 public:
  Mapping(const Map& layer, const Problem& problem) : function_(layer.function), kernels_(*problem.kernels) {
    const auto& [shape, strides] = problem.output;
    facts_.kernel = function_.kind == Function::Identity ? "copy" : "element-wise";
    facts_.onPictures = shape.Rank() == 4 && strides[1] == 1 && shape[1] > 1 && shape[2] > 1;
    const auto loopOf = [&](size_t axis) {
      const int64_t second = problem.inputs.size() > 1 ? problem.inputs[1].strides[axis] : 0;
      return Loop{shape[axis], {problem.inputs[0].strides[axis], second, strides[axis]}};
    };
    for (size_t axis = facts_.onPictures ? 1 : 0; axis < shape.Rank(); ++axis) {
      if (shape[axis] > 1 && !(facts_.onPictures && axis == 2)) loops_.push_back(loopOf(axis));
    }
    std::ranges::sort(loops_, {}, [](const Loop& loop) { return loop.steps[2]; });
    if (facts_.onPictures) loops_.push_back(loopOf(2));
    if (loops_.empty()) loops_.emplace_back();
    facts_.rows = loops_.back().length;
  }

  void Run(const Operands& operands, const Part& part) const override {
    Nest nest;
    for (const Loop& loop : std::span(loops_).first(loops_.size() - 1)) nest.Add(loop);
    const auto& steps = loops_.back().steps;
    nest.Add({part.bottom - part.top, steps});
    nest.Run(kernels_, function_,
             {{operands.inputs[0] + part.top * steps[0], operands.inputs[1] + part.top * steps[1]},
              operands.output + part.top * steps[2]});
  }

 private:
  Function function_;
  const KernelSet& kernels_;
  std::vector<Loop> loops_;  // The last is over the rows.
};

}  // namespace

std::unique_ptr<Layer> Prepare(const Map& layer, const Problem& problem) {
  return std::make_unique<Mapping>(layer, problem);
}

}  // namespace MxBase::Layers
