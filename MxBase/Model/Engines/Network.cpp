#include "MxBase/Model/Engines/Network.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/Engines/OnnxFile.h"

namespace MxBase {
namespace {

// The engines say little about a damaged file.
[[noreturn]] void FailToLoad(const std::filesystem::path& weights, const Error& error) {
  Fail(error.Code(), "cannot load '{}': {}", weights.string(), DamageOfOnnxFile(weights).value_or(error.what()));
}

void CheckBatchAxes(const Network& network) {
  const int batch = network.BatchSize();
  for (const Port& output : network.Outputs()) {
    if (batch == 1 || output.desc.shape[0] == batch) continue;
    Fail(ErrorCode::Unsupported, "it runs {} pictures at once, but its output '{}' is {}, with no row for each of them",
         batch, output.name, ToString(output.desc.shape));
  }
}

std::unique_ptr<Network> ReadWith(const Engine& engine, const NetworkSpec& spec) {
  std::unique_ptr<Network> network = engine.read(spec);
  network->engineKey = engine.name;
  return network;
}

std::unique_ptr<Network> ReadWithDefault(const NetworkSpec& spec) {
  std::vector<Error> refusals;
  for (const Engine& engine : Engines()) {
    if (!engine.loads()) continue;
    try {
      std::unique_ptr<Network> network = ReadWith(engine, spec);
      if (!refusals.empty())
        network->whyPassedOn = fmt::format("not on the {} engine: {}", Engines()[0].name, refusals[0].what());
      return network;
    } catch (const Error& error) {
      if (refusals.empty() && error.Code() != ErrorCode::Unsupported) throw;
      refusals.push_back(error);
    }
  }
  throw Error(refusals.at(1));
}

}  // namespace

void SetLeastScore(Command& command, float score) {
  std::memcpy(command.arguments.data(), &score, sizeof score);
}

float LeastScoreOf(const Command& command) {
  float score = 0;
  std::memcpy(&score, command.arguments.data(), sizeof score);
  return score;
}

std::span<const Engine> Engines() {
#ifndef MXBASE_WITH_ONNXRUNTIME
  static constexpr auto kRefuse = [] {
    Fail(ErrorCode::Unsupported, "MxBase was built without the headers of ONNX Runtime; './mx onnxruntime' adds them");
  };
#endif
  static const std::array engines{
      Engine{"native", [] { return true; }, &InspectNatively, &ReadNatively},
      Engine{"openvino", [] { return true; }, &InspectWithOpenVino, &ReadWithOpenVino},
#ifdef MXBASE_WITH_ONNXRUNTIME
      Engine{"onnxruntime", &OnnxRuntimeLoads, &InspectWithOnnxRuntime, &ReadWithOnnxRuntime, &CheckCudaProvider}
#else
      Engine{"onnxruntime", [] { return false; }, [](const auto&) { return kRefuse(), ModelFileInfo(); },
             [](const auto&) { return kRefuse(), std::unique_ptr<Network>(); }, kRefuse}
#endif
  };
  return engines;
}

std::vector<std::string> EngineNames() {
  std::vector<std::string> names;
  for (const Engine& engine : Engines()) names.push_back(engine.name);
  return names;
}

const Engine& FindEngine(std::string_view name) {
  const auto found = std::ranges::find(Engines(), name, &Engine::name);
  if (found == Engines().end()) throw Error(ErrorCode::InvalidArgument, UnknownName("engine", name, EngineNames()));
  return *found;
}

// One engine may have operators that another lacks.
ModelFileInfo InspectModelFile(const std::filesystem::path& weights) {
  std::optional<Error> first;
  for (const Engine& engine : Engines()) {
    try {
      ModelFileInfo info = engine.inspect(weights);
      AddNotesOfOnnxFile(weights, info);
      return info;
    } catch (const Error& error) {
      Log(LogLevel::Debug, "{} cannot read '{}': {}", engine.name, weights.string(), error.what());
      const bool isDefault = &engine == Engines().data();
      if (isDefault && error.Code() != ErrorCode::Unsupported) FailToLoad(weights, error);
      if (!isDefault && !first) first = error;
    }
  }
  FailToLoad(weights, first.value());
}

std::vector<std::string> CharactersOf(const std::filesystem::path& weights) {
  ModelFileInfo info;
  AddNotesOfOnnxFile(weights, info);
  std::vector<std::string> characters = Split(info.metadata["character"], '\n');
  while (!characters.empty() && characters.back().empty()) characters.pop_back();
  if (characters.empty())
    Fail(ErrorCode::Model, "'{}' has no characters in its metadata, so its card needs them as 'labels'",
         weights.string());
  return characters;
}

std::unique_ptr<Network> ReadNetwork(const std::string& engine, const NetworkSpec& spec) {
  const Engine* chosen = engine.empty() ? nullptr : &FindEngine(engine);
  if (spec.gpu) FindEngine(engine).checkGpu();
  try {
    std::unique_ptr<Network> network = chosen != nullptr ? ReadWith(*chosen, spec) : ReadWithDefault(spec);
    CheckBatchAxes(*network);
    return network;
  } catch (const Error& error) {
    FailToLoad(spec.weights, error);
  }
}

}  // namespace MxBase
