#pragma once

#include "MxBase/Model/Predictor.h"
#include "MxBase/Stages/Attachments.h"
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
/// The seconds between the looks of a detector that may rest, which are endless for `auto`.
std::optional<double> RestOf(const Params& keys);
std::vector<Param> CascadeParams(Task task);

/// These three report what is wrong at its key, and then give null or the defaults.
const ModelCard* CardOf(const StageSetup& setup);
/// It is loaded if its weights are here.
std::shared_ptr<SharedModel> ModelOf(const StageSetup& setup);
DecodeOptions DecodeOptionsOf(const StageSetup& setup, const ModelCard& card);

/// The objects that such a stage can find.
Contents FindsOf(const StageSetup& setup, const ModelCard& card, const DecodeOptions& options);
void AddFindings(Findings findings, std::vector<Object>& objects, Attributes& attributes);

/// What `infer` offers to `preprocess`.
struct SpecializedInput {
  /// The copy of the model for a picture that needs only that much of the input. Null to leave the model as it is.
  using Chooser = std::function<SharedModel*(Size)>;
  /// Promises that every input will be made for the chooser's model, or else be like `general`.
  std::function<Chooser(const TensorDesc& general)> promise;
};

/// What `postprocess` offers to `infer`: nothing else will read the outputs.
struct OnlyDecoded {
  /// For that copy of the model.
  std::function<float(const SharedModel&)> leastScore;
};

/// What `infer` gives to the stages after it.
struct ModelThatRan {
  std::shared_ptr<SharedModel> model;
};

/// A stage that runs a model on parts of the picture: it preprocesses, infers and postprocesses in one call.
class PartsStage : public Stage {
 public:
  void Bind(const Contents& before, Contract& contract) override;
  void Prepare(const RunSetup& setup) override;

 protected:
  explicit PartsStage(const StageSetup& setup);

  const ModelCard& Card() const { return model_->Card(); }
  /// How many times as wide as the card's the input should be, for a part of that size.
  int WideningFor(float width, float height) const;
  /// `parts` is the line that says how they are cut.
  std::vector<std::string> DescribeModel(std::string parts) const;
  /// Nothing if no slot is free. The frame has then been postponed. `widening` asks for SharedModel::Widened.
  std::optional<Predictor> TryPredictor(const Frame& frame, StageContext& context, int widening = 1) const;

 private:
  struct Running {
    SharedModel* model = nullptr;
    std::unique_ptr<const Decoder> decoder;
    ModelSlots* slots = nullptr;
  };

  SharedModel& Chosen() const;
  const Running& RunningFor(int widening) const;

  Device device_;
  std::shared_ptr<SharedModel> model_;
  std::string precision_;
  bool specializes_;
  DecodeOptions options_;
  Contents finds_;
  std::unique_ptr<const Decoder> decoder_;
  int liveSources_ = 0;
  mutable std::mutex mutex_;
  /// By widening.
  mutable std::map<int, Running> running_;
};

}  // namespace MxBase
