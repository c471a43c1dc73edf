#include "MxBase/SingleOp/Tiling.h"

#include <algorithm>

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

using Internals = TensorInternals;
using Locality = Kernel::Locality;

// Two or three of the first fit the first-level cache, and of the second the next.
constexpr int64_t kElementTileBytes = 16 << 10;
constexpr int64_t kBandBytes = 128 << 10;
// Neighboring bands both compute the rows that a filter reads past their edges.
constexpr double kMostRecomputed = 1.15;

int64_t DivideUp(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

int64_t Aligned(int64_t bytes) {
  return DivideUp(bytes, DeviceBackend::kAlignment) * int64_t{DeviceBackend::kAlignment};
}

// The wiring that both kinds of tiles share.
class TiledKernel : public Kernel {
 public:
  size_t WorkspaceBytes() const override { return static_cast<size_t>(workspaceBytes_); }

 protected:
  struct Input {
    bool inner;
    size_t index;  ///< Of the step that writes it, or else among the fused command's inputs.
  };

  struct Step {
    std::shared_ptr<const Kernel> kernel;
    std::vector<Input> inputs;
    TensorDesc output;
    size_t lastReader = 0;
    int64_t scratchOffset = 0;
  };

  TiledKernel(std::span<const Command* const> commands, std::vector<Tensor>& outerInputs) {
    for (const Command* command : commands) {
      Step step{command->kernel, {}, command->outputs[0].Desc()};
      for (const Tensor& input : command->inputs) {
        const auto earlier = commands.first(steps_.size());
        const auto writer = std::ranges::find_if(
            earlier, [&](const Command* other) { return Internals::SameView(other->outputs[0], input); });
        if (writer != earlier.end()) {
          steps_[writer - earlier.begin()].lastReader = steps_.size();
          step.inputs.push_back({true, static_cast<size_t>(writer - earlier.begin())});
        } else {
          step.inputs.push_back({false, outerInputs.size()});
          outerInputs.push_back(input);
        }
      }
      steps_.push_back(std::move(step));
    }
  }

  /// Gives each step but the last a buffer, which a later one takes over once it has been read.
  void ReserveScratch(int64_t bytesEach) {
    for (const Step& step : steps_)
      workspaceBytes_ = std::max(workspaceBytes_, Aligned(static_cast<int64_t>(step.kernel->WorkspaceBytes())));
    const int64_t start = workspaceBytes_;
    std::vector<size_t> readUntil;
    for (size_t i = 0; i + 1 < steps_.size(); ++i) {
      auto buffer = std::ranges::find_if(readUntil, [&](size_t reader) { return reader < i; });
      if (buffer == readUntil.end()) buffer = readUntil.emplace(buffer);
      *buffer = steps_[i].lastReader;
      steps_[i].scratchOffset = start + (buffer - readUntil.begin()) * Aligned(bytesEach);
    }
    workspaceBytes_ += std::ssize(readUntil) * Aligned(bytesEach);
  }

  /// A command for each step, with tensors on the right storage that are still to be aimed at a tile.
  std::vector<Command> CommandsFor(const Command& whole) const {
    std::vector<Command> commands;
    for (const Step& step : steps_) {
      Command& command = commands.emplace_back(
          Command{step.kernel, {}, {IsLast(step) ? whole.outputs[0] : whole.workspace}, whole.workspace});
      for (const Input& input : step.inputs)
        command.inputs.push_back(input.inner ? whole.workspace : whole.inputs[input.index]);
    }
    return commands;
  }

  bool IsLast(const Step& step) const { return &step == &steps_.back(); }

  std::vector<Step> steps_;
  int64_t workspaceBytes_ = 0;
};

// Tiles are runs along one axis, at one index of each axis before it.
class ElementTiles final : public TiledKernel {
 public:
  ElementTiles(std::span<const Command* const> commands, std::vector<Tensor>& outerInputs)
      : TiledKernel(commands, outerInputs), shape_(steps_.back().output.shape) {
    int64_t elementBytes = 1;
    for (const Step& step : steps_) elementBytes = std::max<int64_t>(elementBytes, SizeOf(step.output.type));
    const int64_t tileElements = std::max<int64_t>(kElementTileBytes / elementBytes, 4096);
    int64_t inner = 1;
    for (axis_ = shape_.Rank() - 1; axis_ > 0 && inner * shape_[axis_] <= tileElements; --axis_) inner *= shape_[axis_];
    length_ = DivideUp(shape_[axis_], DivideUp(shape_[axis_], tileElements / inner));
    ReserveScratch(length_ * inner * elementBytes);
  }

  void Run(const Command& whole) const override {
    std::vector<Command> commands = CommandsFor(whole);
    Shape corner = shape_;
    Shape tile = shape_;
    for (size_t axis = 0; axis < shape_.Rank(); ++axis) {
      corner[axis] = 0;
      if (axis < axis_) tile[axis] = 1;
    }
    do {
      tile[axis_] = std::min(length_, shape_[axis_] - corner[axis_]);
      for (size_t s = 0; s < steps_.size(); ++s) {
        const Step& step = steps_[s];
        Command& command = commands[s];
        for (size_t i = 0; i < step.inputs.size(); ++i) {
          const Input& input = step.inputs[i];
          input.inner ? void(command.inputs[i] = commands[input.index].outputs[0])
                      : AimAtPart(command.inputs[i], whole.inputs[input.index], corner, tile);
        }
        const TensorDesc scratch{tile, step.output.type};
        IsLast(step) ? AimAtPart(command.outputs[0], whole.outputs[0], corner, tile)
                     : Internals::Aim(command.outputs[0], scratch, ContiguousStrides(scratch), step.scratchOffset);
        step.kernel->Run(command);
      }
    } while (Advance(corner));
  }

 private:
  // An axis along which `whole` is broadcast stays as it is.
  void AimAtPart(Tensor& part, const Tensor& whole, const Shape& corner, const Shape& tile) const {
    TensorDesc desc = whole.Desc();
    int64_t offset = Internals::OffsetOf(whole);
    const size_t missing = shape_.Rank() - desc.shape.Rank();
    for (size_t axis = missing; axis <= axis_; ++axis) {
      if (desc.shape[axis - missing] == 1) continue;
      desc.shape[axis - missing] = tile[axis];
      offset += corner[axis] * whole.ByteStrides()[axis - missing];
    }
    Internals::Aim(part, desc, whole.ByteStrides(), offset);
  }

  bool Advance(Shape& corner) const {
    corner[axis_] += length_;
    for (size_t axis = axis_; axis > 0 && corner[axis] >= shape_[axis]; --axis) {
      corner[axis] = 0;
      ++corner[axis - 1];
    }
    return corner[0] < shape_[0];
  }

  Shape shape_;
  size_t axis_ = 0;
  int64_t length_ = 0;
};

// Tiles are bands of the output's rows. Each earlier step computes just the rows that the later ones read for a band.
class RowBands final : public TiledKernel {
 public:
  RowBands(std::span<const Command* const> commands, std::vector<Tensor>& outerInputs)
      : TiledKernel(commands, outerInputs) {}

  /// Gives the reason if there are no such bands.
  const char* Plan() {
    for (const Step& step : steps_) {
      if (!IsLast(step) && step.kernel->RowAxis() != 0) return "rows are no longer the first axis after the transpose";
      for (const Input& input : step.inputs) {
        if (input.inner && step.kernel->GetLocality() == Locality::Elements &&
            !HasRowsOf(steps_[input.index].output, step.output))
          return "an intermediate result is broadcast";
      }
    }
    const int64_t height = steps_.back().output.shape[steps_.back().kernel->RowAxis()];
    int64_t largest = 0;
    for (const Step& step : std::span(steps_).first(steps_.size() - 1))
      largest = std::max(largest, static_cast<int64_t>(step.output.ByteSize()));
    const int64_t fewestRows = std::max<int64_t>(1, height / DivideUp(largest, kBandBytes));
    int64_t rows = fewestRows;
    while (!LayOutBands(height, rows)) rows *= 2;
    if (rows > fewestRows && 2 * rows > height) return "the tiles would have to be nearly as large as the picture";
    int64_t bytes = 0;
    for (const std::vector<RowRange>& band : bands_) {
      for (size_t s = 0; s + 1 < steps_.size(); ++s)
        bytes = std::max(bytes, (band[s].end - band[s].begin) * ContiguousStrides(steps_[s].output)[0]);
    }
    ReserveScratch(bytes);
    return nullptr;
  }

  void Run(const Command& whole) const override {
    std::vector<Command> commands = CommandsFor(whole);
    for (const std::vector<RowRange>& band : bands_) {
      // A buffer holds only its band, but is shown as the whole tensor with the band in its place.
      const auto aimAtScratch = [&](Tensor& tensor, size_t s) {
        const Shape strides = ContiguousStrides(steps_[s].output);
        Internals::Aim(tensor, steps_[s].output, strides, steps_[s].scratchOffset - band[s].begin * strides[0]);
      };
      for (size_t s = 0; s < steps_.size(); ++s) {
        const Step& step = steps_[s];
        Command& command = commands[s];
        if (band[s].begin == band[s].end) continue;
        for (size_t i = 0; i < step.inputs.size(); ++i) {
          step.inputs[i].inner ? aimAtScratch(command.inputs[i], step.inputs[i].index)
                               : void(command.inputs[i] = whole.inputs[step.inputs[i].index]);
        }
        IsLast(step) ? void(command.outputs[0] = whole.outputs[0]) : aimAtScratch(command.outputs[0], s);
        RunBand(step, command, band[s]);
      }
    }
  }

 private:
  static bool HasRowsOf(const TensorDesc& input, const TensorDesc& output) {
    return input.shape.Rank() == output.shape.Rank() && input.shape[0] == output.shape[0];
  }

  static void RunBand(const Step& step, Command& command, RowRange rows) {
    if (step.kernel->GetLocality() == Locality::Rows) return step.kernel->RunRows(command, rows);
    for (Tensor& input : command.inputs) {
      if (HasRowsOf(input.Desc(), step.output)) input = input.Slice(0, rows.begin, rows.end);
    }
    command.outputs[0] = command.outputs[0].Slice(0, rows.begin, rows.end);
    step.kernel->Run(command);
  }

  // False if too much would be computed twice.
  bool LayOutBands(int64_t height, int64_t rows) {
    bands_.clear();
    std::vector<int64_t> computed(steps_.size());
    for (int64_t top = 0; top < height; top += rows) {
      std::vector<RowRange>& band = bands_.emplace_back(steps_.size());
      band.back() = {top, std::min(top + rows, height)};
      for (size_t s = steps_.size(); s-- > 0;) {
        computed[s] += band[s].end - band[s].begin;
        for (size_t i = 0; i < steps_[s].inputs.size() && band[s].begin < band[s].end; ++i) {
          if (steps_[s].inputs[i].inner) Widen(band[steps_[s].inputs[i].index], steps_[s].kernel->RowsRead(i, band[s]));
        }
      }
    }
    for (size_t s = 0; s + 1 < steps_.size(); ++s) {
      if (static_cast<double>(computed[s]) > kMostRecomputed * static_cast<double>(steps_[s].output.shape[0]))
        return false;
    }
    return true;
  }

  static void Widen(RowRange& range, RowRange more) {
    if (more.begin >= more.end) return;
    range =
        range.begin == range.end ? more : RowRange{std::min(range.begin, more.begin), std::max(range.end, more.end)};
  }

  std::vector<std::vector<RowRange>> bands_;  ///< For each band, the rows of each step.
};

}  // namespace

bool IsElementWise(std::span<const Command* const> commands) {
  return std::ranges::all_of(commands, [&](const Command* command) {
    return command->kernel->GetLocality() == Locality::Elements &&
           command->outputs[0].GetShape() == commands[0]->outputs[0].GetShape();
  });
}

Tiling Tile(std::span<const Command* const> commands) {
  for (const Command* command : commands) {
    if (command->outputs.size() != 1) return {{}, "the next has several outputs"};
    if (command->outputs[0].Empty() || command->outputs[0].GetShape().Rank() == 0)
      return {{}, "a result is a scalar, or empty"};
  }
  Command fused{nullptr, {}, commands.back()->outputs};
  if (IsElementWise(commands)) {
    fused.kernel = std::make_shared<ElementTiles>(commands, fused.inputs);
    return {std::move(fused)};
  }
  const auto bands = std::make_shared<RowBands>(commands, fused.inputs);
  if (const char* refusal = bands->Plan()) return {{}, refusal};
  fused.kernel = bands;
  return {std::move(fused)};
}

}  // namespace MxBase
