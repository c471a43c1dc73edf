#pragma once

#include <span>
#include <vector>

#include "MxBase/Model/Engines/OnnxRuntime/Library.h"
#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

using OrtType = ONNXTensorElementDataType;

OrtType OrtTypeOf(DataType type);
/// Float32 for a type that we do not have.
DataType DataTypeOf(OrtType type);

Shape ShapeOf(const OrtTensorTypeAndShapeInfo& info);
Shape ShapeOf(const OrtValue& value);
OrtType TypeOf(const OrtValue& value);
void* DataOf(OrtValue& value);

const OrtMemoryInfo& HostMemoryInfo();

/// Lends the memory of a contiguous tensor to ONNX Runtime, which sees it in `shape`.
OrtOwned<OrtValue> Lend(const Tensor& tensor, const Shape& shape, const OrtMemoryInfo& where);

/// Copies in host memory, with the elements converted. All three throw for a type that is not a plain number.
OrtOwned<OrtValue> Converted(std::span<const double> values, const Shape& shape, OrtType type);
OrtOwned<OrtValue> Converted(const Tensor& picture, const Shape& shape, OrtType type);
void CopyAsFloats(OrtValue& value, const Tensor& output);

}  // namespace MxBase
