#include <algorithm>
#include <cmath>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Model.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/PostProcess/Decoder.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

// A label, or else a class id.
bool Names(const std::string& typed, const ModelCard& card, int classId) {
  const bool isLabel = std::ranges::find(card.labels, typed) != card.labels.end();
  return isLabel ? card.labels[classId] == typed : ParseNumber(typed) == classId;
}

class Postprocess final : public Stage {
 public:
  explicit Postprocess(const StageSetup& setup) : name_(setup.name), model_(ModelOf(setup)) {
    if (!model_) return;
    const ModelCard& card = model_->Card();
    options_ = {PreprocessedSize(card.preprocessing), static_cast<float>(setup.keys.Number("min_score")),
                card.classIds};
    if (setup.keys.Has("classes")) KeepClasses(setup);
    setup.Attempt("model", [&] {
      decoder_ = &FindDecoder(card.decoder);
      nmsIou_ = setup.keys.Has("nms_iou") ? static_cast<float>(setup.keys.Number("nms_iou")) : decoder_->usualNmsIou;
      if (const Network* network = model_->LoadIfPresent()) CheckOutputs(network->OutputsOfOne());
    });
  }

  std::vector<std::string> Describe(FrameShape& shape) override {
    if (shape.role != FrameShape::Tensors::ModelOutput || shape.model != model_->Card().path) {
      Fail(ErrorCode::InvalidArgument, "postprocess needs an 'infer' stage with the model '{}' before it",
           model_->Card().name);
    }
    shape = {shape.picture};
    const auto wanted = std::ranges::count_if(options_.classIds, [](int id) { return id >= 0; });
    return {fmt::format("{} decoder: {} of {} classes, min_score {}, nms_iou {}", decoder_->name, wanted,
                        model_->Card().labels.size(), options_.minScore, nmsIou_)};
  }

  void Prepare(const RunSetup& setup) override { CheckOutputs(model_->Load(setup.stop).OutputsOfOne()); }

  void Process(Frame& frame, StageContext& context) override {
    std::vector<TensorDesc> outputs;
    for (const Tensor& tensor : frame.tensors) outputs.push_back(tensor.Desc());
    CheckOutputs(outputs);
    std::vector<Detection> detections =
        decoder_->decode(OnHost(std::exchange(frame.tensors, {}), context.GetStream()), options_);
    for (const Detection& found : detections) {
      if (std::isnan(found.score + found.box.Width() + found.box.Height())) {
        Fail(ErrorCode::Model, "the model '{}' gave NaN", model_->Card().name);
      }
    }
    SuppressOverlaps(detections, nmsIou_);

    const Mapping toSource = frame.toTensor.Inverse();
    const Box whole{0, 0, static_cast<float>(frame.size.width), static_cast<float>(frame.size.height)};
    for (const Detection& found : detections) {
      const Box box = Intersection(toSource(found.box), whole);
      if (box.Area() > 0)
        frame.objects.push_back({box, found.score, found.classId, model_->Card().labels[found.classId], name_});
    }
  }

 private:
  void KeepClasses(const StageSetup& setup) {
    const ModelCard& card = model_->Card();
    std::set<int> kept;
    for (const std::string& typed : setup.keys.Texts("classes")) {
      bool known = false;
      for (int id = 0; id < std::ssize(card.labels); ++id) {
        if (!Names(typed, card, id)) continue;
        kept.insert(id);
        known = true;
      }
      if (!known) setup.diagnostics.Add(setup.node.Where("classes"), UnknownName("class", typed, card.labels));
    }
    std::ranges::replace_if(options_.classIds, [&](int id) { return !kept.contains(id); }, -1);
  }

  void CheckOutputs(const std::vector<TensorDesc>& outputs) const {
    try {
      decoder_->check(outputs, options_);
    } catch (const Error& error) {
      Fail(error.Code(), "the model '{}' does not fit its card: {}", model_->Card().name, error.what());
    }
  }

  std::string name_;
  std::shared_ptr<Model> model_;
  const Decoder* decoder_ = nullptr;
  DecodeOptions options_;
  float nmsIou_ = 1;
};

}  // namespace

StageType PostprocessStageType() {
  using enum Param::Type;
  return {
      {"postprocess",
       "Turns a model's outputs into objects, in the source's pixels, and adds them to the frame.",
       {ModelParam().Required(),
        Param("min_score", Number, "Objects that score less are left out.").Range(0, 1).Default(0.3),
        Param("nms_iou", Number,
              "A box that overlaps a better one of its class by more is dropped. By default 0.45 for YOLOX, and off "
              "for DETR.")
            .Range(0, 1),
        Param("classes", Texts, "The labels or class ids to keep; by default all.").Items(1, 4096)}},
      &Create<Postprocess>};
}

}  // namespace MxBase
