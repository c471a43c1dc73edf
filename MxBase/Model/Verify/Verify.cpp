#include "MxBase/Model/Verify/Verify.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Media/ReadImage.h"
#include "MxBase/Model/ModelKeys.h"
#include "MxBase/Model/Predictor.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Model/Verify/InputCheck.h"
#include "MxBase/Model/Verify/LayerCheck.h"
#include "MxBase/Model/Verify/OutputCheck.h"
#include "MxBase/Model/Verify/ResultCheck.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {
namespace {

class ReportWriter {
 public:
  void Step(const std::string& step, const Verdict& verdict) {
    text_ += fmt::format("{}: {}; {}\n", step, verdict.causes.empty() ? "same" : "DIFFERS", verdict.summary);
    for (const Verdict::Cause& cause : verdict.causes)
      text_ += fmt::format("  cause: {}: {}\n", cause.name, cause.detail);
    for (const std::string& note : verdict.notes) text_ += fmt::format("  note: {}\n", note);
    if (first_.empty() && !verdict.causes.empty()) first_ = step;
  }

  void Skip(std::string_view step, std::string_view why) { text_ += fmt::format("{}: not compared; {}\n", step, why); }

  VerifyReport Finish(const Params& cardFixes, const Params& stageFixes) const {
    std::string text =
        text_ + (first_.empty() ? "\nNo difference found.\n" : "\nWe first differ at the " + first_ + ".\n");
    if (!cardFixes.All().empty()) text += "\nSet these keys in the card:\npreprocess:\n" + Lines(cardFixes);
    if (!stageFixes.All().empty()) text += "\nSet these keys on the stage:\n" + Lines(stageFixes);
    return {first_.empty(), text};
  }

 private:
  static std::string Lines(const Params& keys) {
    std::string lines;
    for (const auto& [key, value] : keys.All()) lines += fmt::format("  {}: {}\n", key, AsYaml(value));
    return lines;
  }

  std::string text_;
  std::string first_;
};

Params CompleteKeys(const Params& given) {
  Schema schema{"option", "", EngineParams()};
  std::ranges::move(DecodeParams(), std::back_inserter(schema.params));
  return schema.Complete(With({{"precision", "fp32"}}, given));
}

RawOutputs RunModel(const NetworkSpec& spec, const Params& keys, const Tensor& input) {
  const std::unique_ptr<Network> network = ReadNetwork(EngineOf(keys, false), spec);
  const std::string precision = network->ResolvePrecision(keys.Text("precision"));
  return {network->OutputsOfOne(), OutputsOfPicture(*network, RunOnce(*network, precision, input), 0),
          Params{{"engine", network->engineKey}, {"precision", precision}}};
}

Decoding DecodingOf(const ModelCard& card, const Params& keys, const RawOutputs& outputs, const Mapping& toPicture,
                    Size picture) {
  const auto decode = [=](const Params& changes) {
    const Size input = PreprocessedSize(card.preprocessing);
    const auto decoder =
        MakeDecoder(card.decoder, outputs.ports, input, DecodeOptionsOf(With(keys, changes), card, card.name));
    return DecodeOutputs(*decoder, card, outputs.tensors, toPicture,
                         Intersection(toPicture(BoxAround(input)), BoxAround(picture)));
  };
  const bool oneClass = Squeezed(outputs.ports[0].desc.shape).Rank() == 2 && card.decoder.labels.size() <= 1;
  return {TaskOf(card.decoder), oneClass, picture, toPicture, decode};
}

VerifyReport VerifyLayers(const ModelCard& card, const std::filesystem::path& weights, const VerifyRequest& request,
                          const Params& keys) {
  if (request.against.empty() || !request.outputs.empty() || !request.result.empty())
    Fail(ErrorCode::InvalidArgument,
         "give your code's tensor with --input, or only an engine to compare with --against");
  const Image picture = ReadImage(request.picture);
  const Plan plan(Device::Current(),
                  ResolveChain(picture.Desc().Planes(), PreprocessingOperators(card.preprocessing, picture.Desc())));
  Stream stream(Device::Current());
  const Tensor input = plan.Launch(stream, picture.Planes())[0];
  stream.Synchronize();
  ReportWriter report;
  report.Step("layers", CheckLayers(SpecOf(card, weights), keys.Text("precision"), request.against, input));
  return report.Finish({}, {});
}

}  // namespace

VerifyReport Verify(ModelCard card, const std::filesystem::path& weights, const VerifyRequest& request) {
  const Params keys = CompleteKeys(request.keys);
  if (request.input.empty()) return VerifyLayers(card, weights, request, keys);
  const NpyArray theirInput = ReadNpy(request.input);
  std::vector<NpyArray> theirOutputs;
  for (const std::string& file : request.outputs) theirOutputs.push_back(ReadNpy(file));
  const NpyArray theirResult = request.result.empty() ? NpyArray() : ReadNpy(request.result);
  const Image picture = ReadImage(request.picture);

  ReportWriter report;
  const InputCheck input = CheckInput(card.preprocessing, picture, theirInput, Device::Current());
  report.Step("input tensor", input.verdict);
  const Shape cardShape = PreprocessedDesc(card.preprocessing).shape;
  card.preprocessing = input.preprocessing;
  const NetworkSpec spec = SpecOf(card, weights);
  const Rerun run = [&](const Params& changes) { return RunModel(spec, With(keys, changes), input.input); };
  RawOutputs outputs;
  try {
    outputs = run({});
  } catch (const Error& error) {
    if (PreprocessedDesc(input.preprocessing).shape == cardShape) throw;
    Fail(error.Code(), "'{}' has the shape {}, which the model cannot take: {}. Save it at the size of the export",
         theirInput.name, ToString(theirInput.shape), error.what());
  }

  if (!request.against.empty())
    report.Step("layers", CheckLayers(spec, keys.Text("precision"), request.against, input.input));
  Params stageFixes;
  if (theirOutputs.empty()) {
    report.Skip("raw output", "give it with --output");
  } else {
    const Verdict verdict = CheckOutputs(outputs, theirOutputs, run);
    report.Step("raw output", verdict);
    stageFixes = verdict.fixes;
    if (!stageFixes.All().empty()) outputs = run(stageFixes);
  }
  if (request.result.empty()) {
    report.Skip("decoded result", "give it with --result");
  } else {
    const Verdict verdict =
        CheckResult(DecodingOf(card, keys, outputs, input.pictureToInput.Inverse(), picture.Desc().size), theirResult);
    report.Step("decoded result", verdict);
    stageFixes = With(stageFixes, verdict.fixes);
  }
  return report.Finish(input.verdict.fixes, stageFixes);
}

}  // namespace MxBase
