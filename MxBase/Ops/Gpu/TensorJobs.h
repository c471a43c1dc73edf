#pragma once

#include "MxBase/Ops/ElementFunctions.h"
#include "MxBase/Ops/Gpu/Grid.h"
#include "MxBase/Ops/Gpu/Scalars.h"

// The kernels that go through a tensor of any shape, element by element.
namespace MxBase::Gpu {

/// Finds the element of one tensor that belongs to each element of the output.
struct Strided {
  static constexpr int kMostAxes = 8;

  uint8_t* data = nullptr;
  Scalar type = Scalar::UInt8;
  /// The innermost axis is first. Neighbors that can be walked as one are one, so most tensors need no division.
  int rank = 1;
  uint32_t extents[kMostAxes]{};
  int64_t strides[kMostAxes]{};

  MXBASE_HOST_DEVICE uint8_t* At(uint32_t index) const {
    uint8_t* at = data;
    for (int axis = 0; axis + 1 < rank; ++axis) {
      const uint32_t outer = index / extents[axis];
      at += (index - outer * extents[axis]) * strides[axis];
      index = outer;
    }
    return at + index * strides[rank - 1];
  }
};

/// Copies, from any strides. If the types differ, the output is int32 or int64.
struct MoveJob {
  uint32_t elements = 0;
  Strided input;
  Strided output;

  Grid LaunchGrid() const { return Lanes::Over(elements); }

  MXBASE_HOST_DEVICE void operator()(const Thread& at) const {
    for (int lane = 0; lane < Lanes::kCount; ++lane) {
      const uint32_t index = Lanes::Index(at, lane);
      if (index >= elements) return;
      if (input.type == output.type) {
        CopyElement(BytesOf(input.type), input.At(index), output.At(index));
      } else {
        StoreWhole(output.type, output.At(index), Load<double>(input.type, input.At(index)));
      }
    }
  }
};

/// Any number of element-wise operators, with branches. Each step rounds to its own type, as it would alone.
struct ElementJob {
  static constexpr int kMostSteps = 32;
  static constexpr int kMostInputs = 8;
  static constexpr int kMostConstants = 256;

  struct Operand {
    enum class Kind : uint8_t { None, Previous, Saved, Input, Constants };

    Kind kind = Kind::None;
    /// Of the step, the input or the first constant.
    uint16_t index = 0;
  };

  struct Step {
    ElementRule rule;
    Operand a;
    Operand b;
    Operand c;
    /// How many constants an operand has: 1, or one for each index of the last axis.
    uint16_t channels = 1;
    Scalar type = Scalar::Float32;
    /// Whether a step after the next reads it. Other results never leave the registers.
    bool saved = false;
  };

  struct Values {
    float lanes[Lanes::kCount];
  };

  uint32_t elements = 0;
  int stepCount = 0;
  Step steps[kMostSteps];
  Strided inputs[kMostInputs];
  Strided output;
  float constants[kMostConstants]{};

  Grid LaunchGrid() const { return Lanes::Over(elements); }

  MXBASE_HOST_DEVICE void operator()(const Thread& at) const {
    if (Lanes::Index(at, 0) >= elements) return;
    Values saved[kMostSteps];
    Values result{};
    for (int s = 0; s < stepCount; ++s) {
      const Step& step = steps[s];
      const Values a = Fetch(at, step, step.a, result, saved);
      const Values b = Fetch(at, step, step.b, result, saved);
      const Values c = Fetch(at, step, step.c, result, saved);
      MXBASE_UNROLL
      for (int lane = 0; lane < Lanes::kCount; ++lane)
        result.lanes[lane] = RoundedTo(step.type, ApplyRule(step.rule, a.lanes[lane], b.lanes[lane], c.lanes[lane]));
      if (step.saved) saved[s] = result;
    }
    MXBASE_UNROLL
    for (int lane = 0; lane < Lanes::kCount; ++lane) {
      const uint32_t index = Lanes::Index(at, lane);
      if (index < elements) Store(output.type, output.At(index), result.lanes[lane]);
    }
  }

  MXBASE_HOST_DEVICE Values Fetch(const Thread& at, const Step& step, Operand operand, const Values& previous,
                                  const Values* saved) const {
    if (operand.kind == Operand::Kind::Saved) return saved[operand.index];
    if (operand.kind == Operand::Kind::None || operand.kind == Operand::Kind::Previous) return previous;
    Values values{};
    MXBASE_UNROLL
    for (int lane = 0; lane < Lanes::kCount; ++lane) {
      const uint32_t index = Lanes::Index(at, lane);
      if (operand.kind == Operand::Kind::Constants) {
        values.lanes[lane] = constants[operand.index + (step.channels == 1 ? 0 : index % step.channels)];
      } else if (index < elements) {
        values.lanes[lane] = Load<float>(inputs[operand.index].type, inputs[operand.index].At(index));
      }
    }
    return values;
  }
};

}  // namespace MxBase::Gpu
