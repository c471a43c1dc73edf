#pragma once

#include "MxBase/Core/RecentCache.h"
#include "MxBase/Pipeline/Stage.h"
#include "MxBase/SingleOp/Plan.h"
#include "MxBase/Stages/Attachments.h"

namespace MxBase {

/// What `op` and `preprocess` have in common: they only launch operators. Neighbors become one stage, whose launches go
/// through one fusion scope into a graph that is replayed for each frame.
class OperatorStage final : public Stage {
 public:
  /// A frame while its operators are being launched. The mappings start at what the stage was given.
  struct Draft {
    /// Launches operators that feed each other, and gives their outputs and mapping.
    std::pair<std::vector<Tensor>, Mapping> Launch(const std::vector<Tensor>& inputs,
                                                   const std::vector<OperatorDesc>& operators);
    /// Makes such a result, computed from the picture, the model's input.
    void SetTensors(std::pair<std::vector<Tensor>, Mapping> result);

    Stream& stream;
    Image picture;
    Mapping toPicture;
    std::vector<Tensor> tensors;
    Mapping toTensor;
    bool tensorsAreNew = false;
    SharedModel* specialized = nullptr;
    std::vector<OpProblem> problems;
  };

  struct Step {
    std::function<void(Draft&)> launch;
    /// Whether it reads the picture even if the frame has a tensor.
    bool startsOver = false;
    /// Hears the offers of the next stage, if it is the last step.
    std::function<void(const Attachments&)> meet{};
  };

  OperatorStage(Device device, Step step) : device_(std::move(device)), steps_{std::move(step)} {}

  void Bind(const Contents& before, Contract& contract) override;
  std::vector<std::string> Describe(FrameShape& shape) const override;
  void Process(Frame& frame, StageContext& context) override;

 private:
  using Key = std::pair<ImageDesc, std::optional<TensorDesc>>;

  struct Recording {
    std::optional<Plan> plan;
    bool readsPicture = false;
    /// If it is set, its planes are the plan's first outputs. The others are tensors.
    std::optional<ImageDesc> newPicture;
    Mapping toPicture;
    Mapping toTensor;
    bool tensorsAreNew = false;
    SharedModel* specialized = nullptr;
    std::vector<OpProblem> problems;
  };

  Recording Record(const Key& key) const;

  Device device_;
  std::vector<Step> steps_;
  RecentCache<Key, Recording> recordings_{32};
};

}  // namespace MxBase
