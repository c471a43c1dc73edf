#include "MxBase/Model/Engines/Network.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/Engines/OnnxFile.h"

namespace MxBase {
namespace {

// The engines say little about a damaged file.
[[noreturn]] void FailToLoad(const std::filesystem::path& weights, const Error& error) {
  Fail(error.Code(), "cannot load '{}': {}", weights.string(), DamageOfOnnxFile(weights).value_or(error.what()));
}

void CheckBatchAxes(const Network& network) {
  const int batch = network.BatchSize();
  for (const Port& output : network.Outputs()) {
    if (batch == 1 || output.desc.shape[0] == batch) continue;
    Fail(ErrorCode::Unsupported, "it runs {} pictures at once, but its output '{}' is {}, with no row for each of them",
         batch, output.name, ToString(output.desc.shape));
  }
}

}  // namespace

#ifndef MXBASE_WITH_ONNXRUNTIME
bool OnnxRuntimeLoads() {
  return false;
}

void CheckCudaProvider() {
  ReadWithOnnxRuntime({});
}

ModelFileInfo InspectWithOnnxRuntime(const std::filesystem::path&) {
  Fail(ErrorCode::Unsupported, "MxBase was built without ONNX Runtime");
}

std::unique_ptr<Network> ReadWithOnnxRuntime(const NetworkSpec&) {
  Fail(ErrorCode::Unsupported, "MxBase was built without the headers of ONNX Runtime; './mx onnxruntime' adds them");
}
#endif

ModelFileInfo InspectModelFile(const std::filesystem::path& weights) {
  try {
    return InspectWithOpenVino(weights);
  } catch (const Error& error) {
    try {
      return InspectWithOnnxRuntime(weights);  // It has operators that OpenVINO lacks.
    } catch (const Error& second) {
      Log(LogLevel::Debug, "ONNX Runtime cannot read '{}' either: {}", weights.string(), second.what());
    }
    FailToLoad(weights, error);
  }
}

std::unique_ptr<Network> ReadNetwork(const std::string& engine, const NetworkSpec& spec) {
  if (engine != "openvino" && engine != "onnxruntime") {
    throw Error(ErrorCode::InvalidArgument, UnknownName("engine", engine, {"openvino", "onnxruntime"}));
  }
  if (spec.gpu) CheckCudaProvider();
  try {
    std::unique_ptr<Network> network = engine == "openvino" ? ReadWithOpenVino(spec) : ReadWithOnnxRuntime(spec);
    CheckBatchAxes(*network);
    return network;
  } catch (const Error& error) {
    FailToLoad(spec.weights, error);
  }
}

}  // namespace MxBase
