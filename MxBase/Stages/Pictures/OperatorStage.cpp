#include "MxBase/Stages/Pictures/OperatorStage.h"

#include <algorithm>

#include "MxBase/Pipeline/Graph/Graph.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

// Puts what a stage has made in its place: instead of all tensors, or of the first, which it has read.
template <typename T>
void PlaceTensors(std::span<const T> made, bool replacesAll, std::vector<T>& tensors) {
  if (made.empty()) return;
  tensors.erase(tensors.begin(), replacesAll ? tensors.end() : tensors.begin() + 1);
  tensors.insert(tensors.begin(), made.begin(), made.end());
}

}  // namespace

std::pair<std::vector<Tensor>, Mapping> OperatorStage::Draft::Launch(const std::vector<Tensor>& inputs,
                                                                     const std::vector<OperatorDesc>& operators) {
  std::vector<TensorDesc> descs;
  descs.reserve(inputs.size());
  for (const Tensor& input : inputs) descs.push_back(input.Desc());
  const std::vector<OpProblem> chain = ResolveChain(descs, operators);
  problems.insert(problems.end(), chain.begin(), chain.end());
  return {LaunchChain(chain, stream, inputs), MappingOf(chain)};
}

void OperatorStage::Draft::SetTensors(std::pair<std::vector<Tensor>, Mapping> result) {
  tensors = std::move(result.first);
  toTensor = toPicture.Then(result.second);
  tensorsAreNew = true;
}

void OperatorStage::Bind(const Contents& /*before*/, Contract& contract) {
  using Steps = const std::vector<Step>*;
  contract.offers.Edit<Steps>() = &steps_;
  contract.meet = [this](const Attachments& offers) {
    const Steps further = offers.Get<Steps>();
    if (further != nullptr) steps_.insert(steps_.end(), further->begin(), further->end());
    if (further == nullptr && steps_.back().meet) steps_.back().meet(offers);
    return further != nullptr;
  };
}

OperatorStage::Recording OperatorStage::Record(const Key& key) const {
  const ImageDesc& picture = key.first;
  const bool readsTensor = key.second.has_value();
  Recording recording{.readsPicture = !readsTensor || std::ranges::any_of(steps_, &Step::startsOver)};
  std::vector<TensorDesc> inputs = recording.readsPicture ? picture.Planes() : std::vector<TensorDesc>();
  if (readsTensor) inputs.push_back(*key.second);

  recording.plan.emplace(device_, inputs, [&](Stream& stream, std::vector<Tensor> standIns) {
    Draft draft{stream};
    if (readsTensor) draft.tensors = {standIns.back()};
    standIns.resize(standIns.size() - draft.tensors.size());
    if (recording.readsPicture) draft.picture = Image(picture, standIns);
    for (const Step& step : steps_) step.launch(draft);

    std::vector<Tensor> outputs;
    if (recording.readsPicture && !TensorInternals::SameView(draft.picture.Planes()[0], standIns[0])) {
      recording.newPicture = draft.picture.Desc();
      outputs = draft.picture.Planes();
    }
    outputs.insert(outputs.end(), draft.tensors.begin(), draft.tensors.end());
    recording.toPicture = draft.toPicture;
    recording.toTensor = draft.toTensor;
    recording.tensorsAreNew = draft.tensorsAreNew;
    recording.specialized = draft.specialized;
    recording.problems = std::move(draft.problems);
    return outputs;
  });
  return recording;
}

std::vector<std::string> OperatorStage::Describe(FrameShape& shape) const {
  const bool readsTensor = shape.role != FrameShape::Tensors::None && !steps_.front().startsOver;
  // The outputs of a model that is still to be downloaded are not known.
  if (readsTensor && shape.tensors.empty()) return {};
  Recording recording = Record({shape.picture, readsTensor ? std::optional(shape.tensors[0]) : std::nullopt});
  const size_t planes = recording.newPicture ? recording.newPicture->Planes().size() : 0;
  shape.picture = recording.newPicture.value_or(shape.picture);
  PlaceTensors(std::span(recording.plan->OutputDescs()).subspan(planes), recording.tensorsAreNew, shape.tensors);
  if (recording.tensorsAreNew) shape.role = FrameShape::Tensors::ModelInput;
  shape.attachments.Edit<Specialized>().model = recording.specialized;
  shape.attachments.Edit<Launches>().problems = std::move(recording.problems);
  return recording.plan->Report();
}

void OperatorStage::Process(Frame& frame, StageContext& context) {
  const bool readsTensor = !frame.tensors.empty() && !steps_.front().startsOver;
  const Key key{frame.picture.Desc(), readsTensor ? std::optional(frame.tensors[0].Desc()) : std::nullopt};
  const std::shared_ptr<const Recording> recording = recordings_.Get(key, [&] { return Record(key); });
  std::vector<Tensor> inputs = recording->readsPicture ? frame.picture.Planes() : std::vector<Tensor>();
  if (readsTensor) inputs.push_back(frame.tensors[0]);
  const std::vector<Tensor> outputs = recording->plan->Launch(context.GetStream(), std::move(inputs));

  const ptrdiff_t planes = recording->newPicture ? std::ssize(recording->newPicture->Planes()) : 0;
  if (recording->newPicture) frame.picture = Image(*recording->newPicture, {outputs.begin(), outputs.begin() + planes});
  PlaceTensors(std::span(outputs).subspan(planes), recording->tensorsAreNew, frame.tensors);
  frame.attachments.Edit<Specialized>().model = recording->specialized;
  frame.toTensor = (recording->tensorsAreNew ? frame.toPicture : frame.toTensor).Then(recording->toTensor);
  frame.toPicture = frame.toPicture.Then(recording->toPicture);
}

}  // namespace MxBase
