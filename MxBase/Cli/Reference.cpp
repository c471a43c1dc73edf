#include "MxBase/Cli/Reference.h"

#include <fmt/core.h>

#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Shipped.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Model/Cards/ModelFolders.h"
#include "MxBase/Pipeline/Graph/GraphBuilder.h"
#include "MxBase/Pipeline/Graph/StageCatalog.h"
#include "MxBase/Pipeline/Sources/SourceKeys.h"
#include "MxBase/SingleOp/Gpu.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase::Cli {
namespace {

std::string Page(const Schema& schema) {
  std::string text = fmt::format("## {}\n\n{}\n\n", schema.name, schema.summary);
  for (const Param& param : schema.params) {
    const std::string fallback = param.fallback ? fmt::format("; default `{}`", param.fallback->ToString()) : "";
    text += fmt::format("- `{}` ({}{}): {}\n", param.name, param.Expectation(),
                        param.required ? "; required" : fallback, param.help);
  }
  return text;
}

std::string Row(const Schema& schema) {
  const size_t stop = schema.summary.find(". ");
  return fmt::format("{:<17} {}\n", schema.name, schema.summary.substr(0, stop == std::string::npos ? stop : stop + 1));
}

std::string Page(const Operator& op) {
  std::vector<std::string> variants;
  if (op.prepareForGpu) variants.emplace_back(kCudaVariant);
  for (const KernelVariant& variant : op.variants) variants.push_back(variant.name);
  return fmt::format("{}\nKernel variants: {}.\n", Page(op.schema), Join(variants));
}

std::string WeightsState(const ModelFolders& folders, const ModelCard& card) {
  const std::optional<std::filesystem::path> weights = folders.FindWeights(card);
  return weights ? weights->string() : "downloaded on first use from " + WithoutPasswords(card.url);
}

}  // namespace

std::string StagesReference(const std::string& name) {
  if (name == "source") return Page(SourceSchema());
  const std::vector<StageType> types = StageCatalog();
  if (!name.empty() && name != "all") return Page(FindStageType(name, types).schema);
  std::string text = name.empty() ? "" : Page(SourceSchema()) + "\n" + Page(CommonStageSchema());
  for (const StageType& type : types) text += name.empty() ? Row(type.schema) : "\n" + Page(type.schema);
  return text;
}

std::string OperatorsReference(const std::string& name) {
  if (!name.empty() && name != "all") return Page(Operators().Find(name));
  std::vector<std::string> parts;
  for (const Operator& op : Operators().operators) parts.push_back(name.empty() ? Row(op.schema) : Page(op));
  return Join(parts, name.empty() ? "" : "\n");
}

std::string PipelinesReference(const std::string& name) {
  return name.empty() ? Join(ShippedPipelineNames(), "\n") + "\n"
                      : ReadFile(ShippedPipeline(name), Limits::kTextFileBytes);
}

std::string ModelsReference(const Settings& settings) {
  const ModelFolders folders(settings.modelFolders);
  std::string text;
  for (const std::string& name : folders.CardNames()) {
    text += name + "\n";
    try {
      const ModelCard card = folders.ReadCard(name, {});
      text += fmt::format("  {}\n  license: {}\n", card.description, card.license);
      text += fmt::format("  weights: {}\n", WeightsState(folders, card));
    } catch (const Error& error) {
      text += fmt::format("  cannot be used: {}\n", error.what());
    }
  }
  return text;
}

std::string DevicesReference(const Settings& settings) {
  std::string text;
  for (const std::string& name : Device::Available()) {
    const Device device = Device::Open(name, settings.device);
    text += fmt::format("{:<7}{}, {} worker(s)\n", name, device.Description(), device.Workers());
  }
  return text;
}

}  // namespace MxBase::Cli
