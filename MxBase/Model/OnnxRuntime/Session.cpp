#include "MxBase/Model/OnnxRuntime/Session.h"

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

// An execution provider other than the CPU's would be appended to `settings`.
OrtOwned<OrtSession> Open(const std::filesystem::path& weights, const OnnxSession::Options& options) {
  const auto settings = OrtMake(Ort().ReleaseSessionOptions, Ort().CreateSessionOptions);
  CheckOrt(Ort().SetIntraOpNumThreads(settings.get(), options.threads));
  // Its idle threads would take cores from our workers.
  CheckOrt(Ort().AddSessionConfigEntry(settings.get(), "session.intra_op.allow_spinning", "0"));
  for (const auto& [name, extent] : options.axes)
    CheckOrt(Ort().AddFreeDimensionOverrideByName(settings.get(), name.c_str(), extent));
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

std::vector<const char*> NamesOf(const OnnxSession::Ports& all) {
  std::vector<const char*> names;
  for (const Port& port : all.ports) names.push_back(port.name.c_str());
  return names;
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

void OnnxSession::Run(const std::vector<const OrtValue*>& inputs, std::vector<OrtOwned<OrtValue>>& outputs) const {
  std::vector<OrtValue*> results;
  for (const OrtOwned<OrtValue>& output : outputs) results.push_back(output.get());
  OrtStatus* status = Ort().Run(session_.get(), nullptr, NamesOf(inputs_).data(), inputs.data(), inputs.size(),
                                NamesOf(outputs_).data(), results.size(), results.data());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) outputs[i].reset(results[i]);
  }
  try {
    CheckOrt(status);
  } catch (const Error& error) {
    Fail(ErrorCode::Model, "inference failed: {}", error.what());
  }
}

}  // namespace MxBase
