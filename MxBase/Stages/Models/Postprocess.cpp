#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/ModelKeys.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/SingleOp/Launch.h"
#include "MxBase/Stages/Models/ModelStages.h"

namespace MxBase {
namespace {

class Postprocess final : public Stage {
 public:
  explicit Postprocess(const StageSetup& setup) : card_(CardOf(setup)) {
    if (card_ != nullptr) options_ = DecodeOptionsOf(setup, *card_);
  }

  std::vector<std::string> Describe(FrameShape& shape) override {
    if (shape.role != FrameShape::Tensors::ModelOutput || shape.model->Card().path != card_->path) {
      Fail(ErrorCode::InvalidArgument, "postprocess needs an 'infer' stage with the model '{}' before it", card_->name);
    }
    model_ = shape.model;
    shape.role = FrameShape::Tensors::None;
    shape.tensors.clear();
    NoteLabels(*card_, options_, shape);
    if (model_->LoadIfPresent() == nullptr) return {};
    return {model_->MakeDecoder(options_)->Describe()};
  }

  void Prepare(const RunSetup& setup) override {
    for (const Port& output : model_->Load(setup.stop).OutputsOfOne()) outputs_.push_back(output.desc);
    decoder_ = model_->MakeDecoder(options_);
  }

  void Process(Frame& frame, StageContext& context) override {
    Stream& stream = context.GetStream();
    CheckTensors("postprocess", "input", frame.tensors, outputs_, stream.GetDevice());
    const Mapping toSource = frame.toTensor.Inverse();
    const Box shown = Intersection(Intersection(toSource(BoxAround(PreprocessedSize(card_->preprocessing))),
                                                frame.toPicture.Inverse()(BoxAround(frame.picture.Desc().size))),
                                   BoxAround(frame.size));
    AddFindings(DecodeOutputs(*decoder_, *card_, OnHost(std::exchange(frame.tensors, {}), stream), toSource, shown),
                frame.objects, frame.attributes);
  }

 private:
  const ModelCard* card_;
  DecodeOptions options_;
  std::shared_ptr<SharedModel> model_;
  std::vector<TensorDesc> outputs_;
  std::unique_ptr<const Decoder> decoder_;
};

}  // namespace

std::unique_ptr<Stage> CreatePostprocess(const StageSetup& setup) {
  return Create<Postprocess>(setup);
}

std::vector<Param> PostprocessParams(std::optional<Task> task) {
  std::vector<Param> params = DecodeParams(task);
  if (task != Task::Embed && task != Task::ReadText) {
    params.insert(params.begin() + 1, {"min_scores", Param::Type::Map,
                                       "A `min_score` for single classes, as in `{person: 0.5, dog: 0.2}`."});
  }
  return params;
}

StageType PostprocessStageType() {
  Schema schema{
      "postprocess",
      "Reads a model's outputs as its card says, and adds what it found to the frame, in the source's pixels.",
      PostprocessParams({})};
  schema.params.insert(schema.params.begin(), ModelParam().Required());
  return {schema, &CreatePostprocess};
}

}  // namespace MxBase
