#include "MxBase/Model/Engines/OnnxRuntime/Session.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Model/Engines/Engines.h"

namespace MxBase {
namespace {

void AppendCudaProvider(OrtSessionOptions& settings, const OnnxSession::Cuda& cuda) {
  const auto provider = OrtMake(Ort().ReleaseCUDAProviderOptions, Ort().CreateCUDAProviderOptions);
  const std::string ordinal = std::to_string(cuda.ordinal);
  // By default it times every algorithm for each convolution, and the winner may change from run to run.
  const std::array keys{"device_id", "cudnn_conv_algo_search", "use_tf32"};
  const std::array values{ordinal.c_str(), "HEURISTIC", cuda.allowsTf32 ? "1" : "0"};
  try {
    // This loads the provider. It also resets all other options, so it comes first.
    CheckOrt(Ort().UpdateCUDAProviderOptions(provider.get(), keys.data(), values.data(), keys.size()));
    CheckOrt(Ort().UpdateCUDAProviderOptionsWithValue(provider.get(), "user_compute_stream", cuda.stream));
    CheckOrt(Ort().SessionOptionsAppendExecutionProvider_CUDA_V2(&settings, provider.get()));
  } catch (const Error& error) {
    Fail(ErrorCode::Unsupported,
         "ONNX Runtime's CUDA provider does not load; it needs the cuDNN and CUDA libraries that it was built for on "
         "LD_LIBRARY_PATH: {}",
         error.what());
  }
}

OrtOwned<OrtSession> Open(const std::filesystem::path& weights, const OnnxSession::Options& options) {
  const auto settings = OrtMake(Ort().ReleaseSessionOptions, Ort().CreateSessionOptions);
  CheckOrt(Ort().SetIntraOpNumThreads(settings.get(), options.threads));
  // Its idle threads would take cores from our workers.
  CheckOrt(Ort().AddSessionConfigEntry(settings.get(), "session.intra_op.allow_spinning", "0"));
  for (const auto& [name, extent] : options.axes)
    CheckOrt(Ort().AddFreeDimensionOverrideByName(settings.get(), name.c_str(), extent));
  if (options.cuda) AppendCudaProvider(*settings, *options.cuda);
  return OrtMake(Ort().ReleaseSession, Ort().CreateSession, OrtLibrary::Get().environment, weights.c_str(),
                 settings.get());
}

std::string Take(char* text) {
  std::string copy = text != nullptr ? text : "";
  CheckOrt(Ort().AllocatorFree(OrtLibrary::Get().allocator, text));
  return copy;
}

OnnxSession::Ports ReadPorts(const OrtSession* session, auto getCount, auto getName, auto getType) {
  OnnxSession::Ports all;
  size_t count = 0;
  CheckOrt(getCount(session, &count));
  for (size_t i = 0; i < count; ++i) {
    char* text = nullptr;
    CheckOrt(getName(session, i, OrtLibrary::Get().allocator, &text));
    const std::string name = Take(text);
    const auto type = OrtMake(Ort().ReleaseTypeInfo, getType, session, i);
    const OrtTensorTypeAndShapeInfo* tensor = nullptr;
    CheckOrt(Ort().CastTypeInfoToTensorInfo(type.get(), &tensor));
    if (tensor == nullptr) Fail(ErrorCode::Unsupported, "its '{}' is a sequence or a map, not a tensor", name);
    CheckOrt(Ort().GetTensorElementType(tensor, &all.types.emplace_back()));
    all.ports.push_back({name, {ShapeOf(*tensor), DataTypeOf(all.types.back())}});
    std::vector<const char*> axes(all.ports.back().desc.shape.Rank(), "");
    CheckOrt(Ort().GetSymbolicDimensions(tensor, axes.data(), axes.size()));
    all.axisNames.emplace_back(axes.begin(), axes.end());
  }
  return all;
}

}  // namespace

OnnxSession::OnnxSession(const std::filesystem::path& weights, const Options& options)
    : session_(Open(weights, options)),
      inputs_(ReadPorts(session_.get(), Ort().SessionGetInputCount, Ort().SessionGetInputName,
                        Ort().SessionGetInputTypeInfo)),
      outputs_(ReadPorts(session_.get(), Ort().SessionGetOutputCount, Ort().SessionGetOutputName,
                         Ort().SessionGetOutputTypeInfo)) {}

std::map<std::string, std::string> OnnxSession::Metadata() const {
  OrtAllocator* allocator = OrtLibrary::Get().allocator;
  const auto metadata = OrtMake(Ort().ReleaseModelMetadata, Ort().SessionGetModelMetadata, session_.get());
  char** keys = nullptr;
  int64_t count = 0;
  CheckOrt(Ort().ModelMetadataGetCustomMetadataMapKeys(metadata.get(), allocator, &keys, &count));
  std::map<std::string, std::string> entries;
  for (int64_t i = 0; i < count; ++i) {
    char* value = nullptr;
    CheckOrt(Ort().ModelMetadataLookupCustomMetadataMap(metadata.get(), allocator, keys[i], &value));
    entries.emplace(Take(keys[i]), Take(value));
  }
  CheckOrt(Ort().AllocatorFree(allocator, static_cast<void*>(keys)));
  return entries;
}

void CheckCudaProvider() {
  char** names = nullptr;
  int count = 0;
  CheckOrt(Ort().GetAvailableProviders(&names, &count));
  const bool found = std::find(names, names + count, std::string_view("CUDAExecutionProvider")) != names + count;
  CheckOrt(Ort().ReleaseAvailableProviders(names, count));
  if (found) return;
  Fail(ErrorCode::Unsupported,
       "this ONNX Runtime {} has no CUDA provider; install its GPU build (the Python package onnxruntime-gpu) with "
       "cuDNN, and set MXBASE_ONNXRUNTIME to its libonnxruntime.so. Or leave the model on the CPU, and give "
       "'device: cuda' to the decode stage",
       OrtLibrary::Get().version);
}

}  // namespace MxBase
