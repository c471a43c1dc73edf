#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>

#include "MxBase/Core/Port.h"
#include "MxBase/Model/Graph/Reference.h"

namespace MxBase::Native {

/// Throws Model, with the cause, if the file is damaged or too large.
onnx::ModelProto ParseOnnx(const std::filesystem::path& path);

/// Puts the data of a tensor that has a file of its own, which must lie in `folder`, into the message.
void LoadExternalData(onnx::TensorProto& tensor, const std::filesystem::path& folder);
Array ArrayOf(const onnx::TensorProto& tensor);
bool IsWhole(int32_t elementType);

/// An ONNX file, with its weights as floats. Every net that is made of it shares them.
struct OnnxModel {
  /// Throws Unsupported, naming the layer, if it has an operator that we lack.
  explicit OnnxModel(const std::filesystem::path& path);

  /// As in "its layer '/head/Conv' (Conv)".
  std::string DescribeWriterOf(const std::string& tensor) const;

  onnx::ModelProto proto;
  int64_t opset = 0;
  /// As declared, with -1 for an open axis.
  std::vector<Port> inputs;
  std::map<std::string, Array> weights;
};

Port PortOf(const onnx::ValueInfoProto& declared);

}  // namespace MxBase::Native
