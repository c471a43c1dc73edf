#include "MxBase/Model/Model.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/RecentCache.h"
#include "MxBase/Model/ModelKeys.h"
#include "MxBase/Model/Predictor.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/SingleOp/Launch.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {

namespace {

// A GPU takes the memory of a CPU device for host memory of its own.
Tensor WithinReach(const Tensor& tensor, const Device& device) {
  if (tensor.GetDevice() == device || !tensor.GetDevice().State().SharesHostMemory()) return tensor;
  return Tensor::Borrow(tensor.Data(), tensor.Desc(), device, tensor.ByteStrides(), std::make_shared<Tensor>(tensor));
}

Image WithinReach(const Image& picture, const Device& device) {
  std::vector<Tensor> planes;
  for (const Tensor& plane : picture.Planes()) planes.push_back(WithinReach(plane, device));
  return {picture.Desc(), std::move(planes)};
}

}  // namespace

struct Model::State {
  State(ModelCard card, const Params& keys, const ModelFolders& folders, Device on, bool onGpu)
      : device(std::move(on)),
        shared(std::move(card), EngineOf(keys, onGpu), folders, onGpu ? std::optional(device) : std::nullopt),
        network(shared.Load({})),
        decoder(shared.MakeDecoder(DecodeOptionsOf(keys, shared.Card(), shared.Card().name))),
        slots(shared.Slots(keys.Text("precision"), device, {})) {}

  std::shared_ptr<const Plan> PlanFor(const Image& picture) {
    CheckPicture(picture);
    const ImageDesc& desc = picture.Desc();
    return plans.Get(desc, [&] {
      return Plan(device, ResolveChain(desc.Planes(), PreprocessingOperators(shared.Card().preprocessing, desc)));
    });
  }

  void CheckPicture(const Image& picture) const {
    if (picture.Empty())
      Fail(ErrorCode::InvalidArgument, "the model '{}' was given an empty picture", shared.Card().name);
  }

  std::vector<Tensor> Infer(const Tensor& input, Stream& stream) const {
    const Tensor batch = GatherBatch(network, {&input, 1}, stream);
    return OutputsOfPicture(network, OnHost(LaunchNetwork(network, slots.Lease(), batch, stream), stream), 0);
  }

  Device device;
  SharedModel shared;
  const Network& network;
  std::unique_ptr<const Decoder> decoder;
  ModelSlots& slots;
  RecentCache<ImageDesc, Plan> plans{32};
};

Model Model::Load(const std::string& name, const Params& options, const Device& device) {
  Schema schema{"model option", "", EngineParams()};
  std::ranges::move(DecodeParams(), std::back_inserter(schema.params));
  const bool isGpu = device.State().Backend().CudaOrdinal().has_value();
  schema.params.push_back(
      Param("device", Param::Type::Text, "").OneOf({"cpu", "cuda"}).Default(isGpu ? "cuda" : "cpu"));
  const Params keys = schema.Complete(options);
  const bool onGpu = keys.Text("device") == "cuda";
  const ModelFolders folders;
  return Model(std::make_shared<State>(folders.ReadCard(name, {}), keys, folders,
                                       onGpu && !isGpu ? Device::Open("cuda") : device, onGpu));
}

const std::string& Model::Name() const {
  return state_->shared.Card().name;
}

const std::vector<std::string>& Model::Labels() const {
  return state_->shared.Card().decoder.labels;
}

Findings Model::Run(const Image& picture) const {
  const std::shared_ptr<const Plan> plan = state_->PlanFor(picture);
  StreamLease stream(state_->device);
  const std::vector<Tensor> outputs =
      state_->Infer(plan->Launch(*stream, WithinReach(picture, state_->device).Planes())[0], *stream);
  const ModelCard& card = state_->shared.Card();
  const Mapping toSource = plan->GetMapping().Inverse();
  const Box shown =
      Intersection(toSource(BoxAround(PreprocessedSize(card.preprocessing))), BoxAround(picture.Desc().size));
  return DecodeOutputs(*state_->decoder, card, outputs, toSource, shown);
}

std::vector<Findings> Model::Run(const Image& picture, std::span<const Box> parts) const {
  state_->CheckPicture(picture);
  StreamLease stream(state_->device);
  const Image reachable = WithinReach(picture, state_->device);
  return Predictor{state_->shared.Card(), state_->network, *state_->decoder, state_->slots.Lease(), *stream, reachable}
      .InBoxes(parts);
}

Tensor Model::Preprocess(const Image& picture) const {
  const std::shared_ptr<const Plan> plan = state_->PlanFor(picture);
  StreamLease stream(state_->device);
  return OnHost(plan->Launch(*stream, WithinReach(picture, state_->device).Planes()), *stream)[0];
}

std::vector<Tensor> Model::Infer(const Tensor& input) const {
  if (const TensorDesc expected = PreprocessedDesc(state_->shared.Card().preprocessing); input.Desc() != expected) {
    Fail(ErrorCode::InvalidArgument, "the model '{}' takes {}, not {}", Name(), ToString(expected),
         ToString(input.Desc()));
  }
  StreamLease stream(state_->device);
  return state_->Infer(WithinReach(input, state_->device), *stream);
}

}  // namespace MxBase
