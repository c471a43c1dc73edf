#pragma once

#include <utility>

#include "MxBase/SingleOp/Operator.h"

// What the files that define operators share.
namespace MxBase {

void AddColorOperators(OperatorRegistry& registry);
void AddPlacingOperators(OperatorRegistry& registry);
void AddOrientingOperators(OperatorRegistry& registry);
void AddWarpOperators(OperatorRegistry& registry);
void AddFilterOperators(OperatorRegistry& registry);
void AddComposingOperators(OperatorRegistry& registry);

Operator NormalizeOperator();
Operator ConvertOperator();
void AddElementwiseOperators(OperatorRegistry& registry);
void AddReductionOperators(OperatorRegistry& registry);
void AddLayoutOperators(OperatorRegistry& registry);

/// The "reference" variant, from a function of the problem and its command.
KernelVariant Reference(void (*run)(const OpProblem&, const Command&));

/// These throw unless there is exactly one input; a picture is [rows, columns, channels].
const TensorDesc& OnlyInput(const OpProblem& problem);
const TensorDesc& OnlyPicture(const OpProblem& problem);

/// Throws unless the tensor is uint8, float16 or float32.
void CheckArithmeticType(const TensorDesc& input);

Size SizeOfPicture(const TensorDesc& desc);
/// `picture` at another size. Throws if that is past the limits.
TensorDesc WithSize(TensorDesc picture, int64_t width, int64_t height);

/// An attribute with one number, or with one for each channel, as one for each channel.
std::vector<double> PerChannel(const OpProblem& problem, std::string_view name, int64_t channels);

Param AxisParam(int fallback);
/// The axis of `tensor` that the attribute names; the last if the operator has no such attribute.
size_t AxisOf(const OpProblem& problem, const TensorDesc& tensor);

}  // namespace MxBase
