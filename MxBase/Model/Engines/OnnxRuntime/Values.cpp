#include "MxBase/Model/Engines/OnnxRuntime/Values.h"

#include <algorithm>
#include <limits>
#include <opencv2/core/mat.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Model/Engines/NetworkOutputs.h"

namespace MxBase {
namespace {

// In the order of DataType.
constexpr std::array kTypes{ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
                            ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
                            ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT};

// Calls `use` with a typed pointer to the elements. Float16 has no type of its own.
template <typename Use>
void VisitElements(void* data, OrtType type, Use use) {
  switch (type) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:
      return use(static_cast<float*>(data));
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE:
      return use(static_cast<double*>(data));
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8:
      return use(static_cast<uint8_t*>(data));
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8:
      return use(static_cast<int8_t*>(data));
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32:
      return use(static_cast<int32_t*>(data));
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64:
      return use(static_cast<int64_t*>(data));
    default:
      Fail(ErrorCode::Unsupported, "ONNX's element type {} is not supported", static_cast<int>(type));
  }
}

template <typename To>
To Saturate(double value) {
  if constexpr (std::is_integral_v<To>) {
    if (value >= static_cast<double>(std::numeric_limits<To>::max())) return std::numeric_limits<To>::max();
    if (value <= static_cast<double>(std::numeric_limits<To>::min())) return std::numeric_limits<To>::min();
  }
  return static_cast<To>(value);
}

OrtOwned<OrtTensorTypeAndShapeInfo> InfoOf(const OrtValue& value) {
  return OrtMake(Ort().ReleaseTensorTypeAndShapeInfo, Ort().GetTensorTypeAndShape, &value);
}

template <typename From>
OrtOwned<OrtValue> Convert(const From* values, const Shape& shape, OrtType type) {
  OrtOwned<OrtValue> value = OrtMake(Ort().ReleaseValue, Ort().CreateTensorAsOrtValue, OrtLibrary::Get().allocator,
                                     shape.begin(), shape.Rank(), type);
  const auto count = static_cast<int>(TensorDesc{shape}.ElementCount());
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16) {
    cv::Mat(1, count, cv::DataType<From>::type, const_cast<From*>(values))
        .convertTo(cv::Mat(1, count, CV_16F, DataOf(*value)), CV_16F);
  } else {
    VisitElements(DataOf(*value), type, [&]<typename To>(To* to) {
      std::transform(values, values + count, to, [](From one) { return Saturate<To>(one); });
    });
  }
  return value;
}

}  // namespace

OrtType OrtTypeOf(DataType type) {
  return kTypes.at(static_cast<size_t>(type));
}

DataType DataTypeOf(OrtType type) {
  const auto* found = std::ranges::find(kTypes, type);
  return found == kTypes.end() ? DataType::Float32 : static_cast<DataType>(found - kTypes.begin());
}

Shape ShapeOf(const OrtTensorTypeAndShapeInfo& info) {
  size_t rank = 0;
  CheckOrt(Ort().GetDimensionsCount(&info, &rank));
  std::vector<int64_t> extents(rank);
  CheckOrt(Ort().GetDimensions(&info, extents.data(), rank));
  Shape shape;
  for (const int64_t extent : extents) shape.Append(std::max<int64_t>(extent, -1));
  return shape;
}

Shape ShapeOf(const OrtValue& value) {
  return ShapeOf(*InfoOf(value));
}

OrtType TypeOf(const OrtValue& value) {
  OrtType type{};
  CheckOrt(Ort().GetTensorElementType(InfoOf(value).get(), &type));
  return type;
}

void* DataOf(OrtValue& value) {
  void* data = nullptr;
  CheckOrt(Ort().GetTensorMutableData(&value, &data));
  return data;
}

const OrtMemoryInfo& HostMemoryInfo() {
  const OrtMemoryInfo* host = nullptr;
  CheckOrt(Ort().AllocatorGetInfo(OrtLibrary::Get().allocator, &host));
  return *host;
}

OrtOwned<OrtValue> Lend(const Tensor& tensor, const Shape& shape, const OrtMemoryInfo& where) {
  return OrtMake(Ort().ReleaseValue, Ort().CreateTensorWithDataAsOrtValue, &where, tensor.Data<void>(),
                 tensor.Desc().ByteSize(), shape.begin(), shape.Rank(), OrtTypeOf(tensor.Type()));
}

OrtOwned<OrtValue> Converted(std::span<const double> values, const Shape& shape, OrtType type) {
  return Convert(values.data(), shape, type);
}

OrtOwned<OrtValue> Converted(const Tensor& picture, const Shape& shape, OrtType type) {
  return picture.Type() == DataType::UInt8 ? Convert(picture.Data<uint8_t>(), shape, type)
                                           : Convert(picture.Data<float>(), shape, type);
}

void CopyAsFloats(OrtValue& value, const Tensor& output) {
  const Shape shape = ShapeOf(value);
  const OrtType type = TypeOf(value);
  const auto count = static_cast<int>(TensorDesc{shape}.ElementCount());
  if (count == 0 || type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) {
    return CopyPadded(static_cast<const float*>(DataOf(value)), shape, output);
  }
  std::vector<float> floats(count);
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16) {
    cv::Mat(1, count, CV_16F, DataOf(value)).convertTo(cv::Mat(1, count, CV_32F, floats.data()), CV_32F);
  } else {
    VisitElements(DataOf(value), type, [&](const auto* from) { std::copy_n(from, count, floats.begin()); });
  }
  CopyPadded(floats.data(), shape, output);
}

}  // namespace MxBase
