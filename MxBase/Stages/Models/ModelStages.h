#pragma once

#include "MxBase/Model/Predictor.h"
#include "MxBase/Stages/Builtins.h"

// What the stages that run models share.
namespace MxBase {

std::unique_ptr<Stage> CreatePreprocess(const StageSetup& setup);
std::unique_ptr<Stage> CreateInfer(const StageSetup& setup);
std::unique_ptr<Stage> CreatePostprocess(const StageSetup& setup);
std::unique_ptr<Stage> CreateTiles(const StageSetup& setup);
/// It comes before the `parts` that it lets frames skip.
std::unique_ptr<Stage> CreatePace(const StageSetup& setup, size_t parts);
std::vector<StagePart> CreateCascade(const StageSetup& setup);

Param ModelParam();
std::vector<Param> InferParams();
std::vector<Param> PostprocessParams(std::optional<Task> task);
std::vector<Param> TileParams();
std::vector<Param> PaceParams();
std::vector<Param> CascadeParams(Task task);

/// These three report what is wrong at its key, and then give null or the defaults.
const ModelCard* CardOf(const StageSetup& setup);
/// It is loaded if its weights are here.
std::shared_ptr<SharedModel> ModelOf(const StageSetup& setup);
DecodeOptions DecodeOptionsOf(const StageSetup& setup, const ModelCard& card);

/// Adds the labels of the objects that such a stage can find.
void NoteLabels(const ModelCard& card, const DecodeOptions& options, FrameShape& shape);
void AddFindings(Findings findings, std::vector<Object>& objects, Attributes& attributes);

/// `infer`, as the `preprocess` before it sees it.
class Specializer : public Stage {
 public:
  /// Promises that every input will be made for the model that SpecializedFor gives, or else be like `general`.
  virtual void ExpectSpecializedInput(const TensorDesc& general) = 0;
  /// For a picture that needs only `used` of the input. Null to leave the model as it is.
  virtual SharedModel* SpecializedFor(Size used) const = 0;
};

/// Marks `postprocess`, for the `infer` before it.
class OutputReader : public Stage {};

/// A stage that runs a model on parts of the picture: it preprocesses, infers and postprocesses in one call.
class PartsStage : public Stage {
 public:
  bool FindsObjects() const override;
  void Prepare(const RunSetup& setup) override;

 protected:
  explicit PartsStage(const StageSetup& setup);

  const ModelCard& Card() const { return model_->Card(); }
  /// `parts` is the line that says how they are cut.
  std::vector<std::string> DescribeModel(std::string parts, FrameShape& shape) const;
  /// Nothing if no slot is free. The frame has then been postponed.
  std::optional<Predictor> TryPredictor(const Frame& frame, StageContext& context) const;

 private:
  SharedModel& Chosen() const;

  Device device_;
  std::shared_ptr<SharedModel> model_;
  std::string precision_;
  bool specializes_;
  DecodeOptions options_;
  std::unique_ptr<const Decoder> decoder_;
  SharedModel* running_ = nullptr;
  ModelSlots* slots_ = nullptr;
};

}  // namespace MxBase
