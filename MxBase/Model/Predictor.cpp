#include "MxBase/Model/Predictor.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/SingleOp/Launch.h"

namespace MxBase {
namespace {

// Parts are cut in one launch for as long as they fit in this.
constexpr size_t kBytesOfOneLaunch = size_t{1} << 25;

void DecodeBatch(const Predictor& predictor, const Crops& crops, size_t first, size_t count,
                 std::vector<Findings>& results) {
  const auto start = static_cast<int64_t>(first);
  const int64_t batch = predictor.network.BatchSize();
  const std::vector<Tensor> outputs =
      OnHost(LaunchNetwork(predictor.network, predictor.slot, crops.batch.Slice(0, start, start + batch),
                           predictor.stream, predictor.decoder.LeastScore()),
             predictor.stream);
  for (size_t i = 0; i < count; ++i) {
    Findings& findings = results.emplace_back();
    if (crops.shown[first + i].Area() == 0) continue;
    findings = DecodeOutputs(predictor.decoder, predictor.card, OutputsOfPicture(predictor.network, outputs, i),
                             crops.toInput[first + i].Inverse().Then(predictor.pictureToSource),
                             predictor.pictureToSource(crops.shown[first + i]));
  }
}

template <typename Part, typename Cut>
std::vector<Findings> RunOnParts(const Predictor& predictor, std::span<const Part> parts, Cut cut) {
  const auto batch = static_cast<size_t>(predictor.network.BatchSize());
  const size_t most = std::max<size_t>(kBytesOfOneLaunch / predictor.network.Input().ByteSize(), 1) * batch;
  std::vector<Findings> results;
  while (results.size() < parts.size()) {
    const std::span<const Part> next = parts.subspan(results.size(), std::min(most, parts.size() - results.size()));
    // A batch that is not full repeats its last part.
    std::vector<Part> padded(next.begin(), next.end());
    padded.resize((next.size() + batch - 1) / batch * batch, next.back());
    const Crops crops = cut(predictor.picture, padded, predictor.card.preprocessing, predictor.stream);
    for (size_t first = 0; first < next.size(); first += batch)
      DecodeBatch(predictor, crops, first, std::min(batch, next.size() - first), results);
  }
  return results;
}

}  // namespace

Tensor GatherBatch(const Network& network, std::span<const Tensor> pictures, Stream& stream) {
  if (network.BatchSize() == 1 && pictures[0].IsContiguous()) return pictures[0].Reshape(network.Input().shape);
  Tensor batch(network.Input(), stream.GetDevice());
  for (int64_t i = 0; i < network.BatchSize(); ++i) {
    const Tensor& picture = pictures[std::min(i, std::ssize(pictures) - 1)];
    stream.Copy(picture, batch.Slice(0, i, i + 1).Reshape(picture.GetShape()));
  }
  return batch;
}

std::vector<Tensor> OutputsOfPicture(const Network& network, std::vector<Tensor> outputs, size_t index) {
  if (network.BatchSize() == 1) return outputs;
  for (Tensor& output : outputs) output = output.Slice(0, static_cast<int64_t>(index), static_cast<int64_t>(index) + 1);
  return outputs;
}

std::vector<Tensor> LaunchNetwork(const Network& network, std::shared_ptr<const Kernel> slot, const Tensor& batch,
                                  Stream& stream, float leastScore) {
  std::vector<Tensor> outputs;
  for (const Port& output : network.Outputs()) outputs.emplace_back(output.desc, stream.GetDevice());
  Tensor input = batch;
  // A GPU's libraries may take an allocation's alignment for granted, which a slice of crops lacks.
  if (!stream.GetDevice().State().SharesHostMemory() && TensorInternals::OffsetOf(batch) % 256 != 0)
    stream.Copy(batch, input = Tensor(batch.Desc(), stream.GetDevice()));
  Command command{std::move(slot), {input}, outputs};
  SetLeastScore(command, leastScore);
  SubmitStaged(stream, std::move(command));
  return outputs;
}

Findings DecodeOutputs(const Decoder& decoder, const ModelCard& card, std::span<const Tensor> outputs,
                       const Mapping& toSource, const Box& bounds) {
  try {
    return decoder.Decode(outputs, toSource, bounds);
  } catch (const Error& error) {
    Fail(error.Code(), "the model '{}': {}", card.name, error.what());
  }
}

std::vector<Findings> Predictor::InBoxes(std::span<const Box> boxes) const {
  return RunOnParts(*this, boxes, &CutBoxes);
}

std::vector<Findings> Predictor::InTurnedBoxes(std::span<const Corners> boxes) const {
  return RunOnParts(*this, boxes, &CutTurned);
}

std::vector<Findings> Predictor::Aligned(std::span<const Mapping> toInput) const {
  return RunOnParts(*this, toInput, &CutAligned);
}

}  // namespace MxBase
