#include "MxBase/Cli/Models.h"

#include "MxBase/Cli/SignalWatcher.h"
#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Cards/CardGuess.h"
#include "MxBase/Model/Cards/MetadataText.h"
#include "MxBase/Model/Cards/ModelFolders.h"

namespace MxBase::Cli {
namespace {

std::string PortLines(std::string_view title, const std::vector<Port>& ports) {
  std::string text = fmt::format("# {}:\n", title);
  for (const Port& port : ports) {
    std::vector<std::string> extents;
    for (const int64_t extent : port.desc.shape) extents.push_back(extent < 0 ? "?" : std::to_string(extent));
    text += fmt::format("#   {} {}[{}]\n", QuoteForYaml(port.name), ToString(port.desc.type), Join(extents, ","));
  }
  return text;
}

std::string Shortened(const std::string& text) {
  size_t end = 80;
  if (text.size() <= end) return QuoteForYaml(text);
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return QuoteForYaml(text.substr(0, end)) + "...";
}

// Ctrl-C ends the download in order, so that nothing of it stays in the cache.
std::filesystem::path Fetch(const ModelFolders& folders, const ModelCard& card) {
  if (std::optional<std::filesystem::path> here = folders.FindWeights(card)) return *here;
  const std::stop_source stop;
  const SignalWatcher watcher([stop]() mutable { stop.request_stop(); });
  return folders.FetchWeights(card, stop.get_token());
}

}  // namespace

std::string FetchModels(const std::vector<std::string>& names, const Settings& settings) {
  const ModelFolders folders(settings.modelFolders);
  // A misspelled name should not wait for the downloads before it.
  std::vector<ModelCard> cards;
  cards.reserve(names.size());
  for (const std::string& name : names) cards.push_back(folders.ReadCard(name, {}));
  std::string paths;
  for (const ModelCard& card : cards) paths += Fetch(folders, card).string() + "\n";
  return paths;
}

std::string InspectModel(const std::filesystem::path& weights) {
  const ModelFileInfo file = InspectModelFile(weights);
  std::string text = PortLines("inputs", file.inputs) + PortLines("outputs", file.outputs);
  if (!file.metadata.empty()) text += "# metadata:\n";
  for (const auto& [key, value] : file.metadata) text += fmt::format("#   {} {}\n", Shortened(key), Shortened(value));
  const CardGuess guess = GuessCard(weights, file);
  text += guess.openKeys.empty() ? "#\n# The file needs no card: it is run by this one.\n"
                                 : fmt::format("#\n# Fill in {}.\n", Join(guess.openKeys));
  return text + guess.text;
}

VerifyReport VerifyModel(const std::string& name, const VerifyRequest& request, const Settings& settings) {
  const ModelFolders folders(settings.modelFolders);
  const ModelCard card = folders.ReadCard(name, {});
  return Verify(card, Fetch(folders, card), request);
}

}  // namespace MxBase::Cli
