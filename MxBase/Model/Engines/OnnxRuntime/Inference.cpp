#include "MxBase/Model/Engines/OnnxRuntime/Inference.h"

#include "MxBase/Core/Fail.h"

namespace MxBase {

BoundSession::BoundSession(std::shared_ptr<const OnnxSession> session, const NetworkInputs& inputs,
                           std::vector<bool> inPlace, OnnxMemory& memory)
    : session_(std::move(session)),
      memory_(memory),
      picture_(inputs.picture),
      shape_(inputs.shapes[picture_]),
      inPlace_(std::move(inPlace)),
      options_(OrtMake(Ort().ReleaseRunOptions, Ort().CreateRunOptions)),
      binding_(OrtMake(Ort().ReleaseIoBinding, Ort().CreateIoBinding, session_->Handle())) {
  CheckOrt(Ort().AddRunConfigEntry(options_.get(), "disable_synchronize_execution_providers", "1"));
  // Binding copies a value to the device that reads it, so the constants travel once.
  const OnnxSession::Ports& declared = session_->Inputs();
  for (size_t i = 0; i < inputs.shapes.size(); ++i) {
    if (i == picture_) continue;
    const OrtOwned<OrtValue> constant = Converted(inputs.values[i], inputs.shapes[i], declared.types[i]);
    CheckOrt(Ort().BindInput(binding_.get(), declared.ports[i].name.c_str(), constant.get()));
  }
}

void BoundSession::Run(const Command& command) {
  const std::vector<OrtOwned<OrtValue>> results = Infer(command.inputs[0], command.outputs);
  for (size_t i = 0; i < inPlace_.size(); ++i) {
    if (!inPlace_[i]) memory_.CopyOut(*results[i], command.outputs[i]);
  }
}

std::vector<Shape> BoundSession::ShapesFor(const Tensor& batch) {
  std::vector<Shape> shapes;
  for (const OrtOwned<OrtValue>& result : Infer(batch, {})) shapes.push_back(ShapeOf(*result));
  return shapes;
}

std::vector<OrtOwned<OrtValue>> BoundSession::Infer(const Tensor& batch, std::span<const Tensor> outputs) {
  const OrtMemoryInfo& where = memory_.Info();
  const OrtType type = session_->Inputs().types[picture_];
  const OrtOwned<OrtValue> picture =
      type == OrtTypeOf(batch.Type()) ? Lend(batch, shape_, where) : memory_.Convert(batch, shape_, type);
  CheckOrt(Ort().BindInput(binding_.get(), session_->Inputs().ports[picture_].name.c_str(), picture.get()));
  // All are bound anew, or else the last run's shape would be expected again.
  for (size_t i = 0; i < inPlace_.size(); ++i) {
    const char* name = session_->Outputs().ports[i].name.c_str();
    CheckOrt(inPlace_[i] ? Ort().BindOutput(binding_.get(), name, Lend(outputs[i], outputs[i].GetShape(), where).get())
                         : Ort().BindOutputToDevice(binding_.get(), name, &where));
  }
  try {
    CheckOrt(Ort().RunWithBinding(session_->Handle(), options_.get(), binding_.get()));
  } catch (const Error& error) {
    Fail(ErrorCode::Model, "inference failed: {}", error.what());
  }

  OrtAllocator* allocator = OrtLibrary::Get().allocator;
  std::vector<OrtOwned<OrtValue>> results;
  results.reserve(inPlace_.size());
  OrtValue** values = nullptr;
  size_t count = 0;
  CheckOrt(Ort().GetBoundOutputValues(binding_.get(), allocator, &values, &count));
  for (OrtValue* value : std::span(values, count)) results.emplace_back(value, Ort().ReleaseValue);
  CheckOrt(Ort().AllocatorFree(allocator, static_cast<void*>(values)));
  return results;
}

}  // namespace MxBase
