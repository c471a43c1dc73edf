#include "MxBase/Model/Cards/ModelFolders.h"

#include <cstdlib>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Shipped.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Core/Yaml.h"
#include "MxBase/Model/Cards/CardGuess.h"
#include "MxBase/Model/Cards/Download.h"
#include "MxBase/Model/Cards/Sha256.h"

namespace MxBase {
namespace {

namespace fs = std::filesystem;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The checksum is part of the path, so two cards that both call their file model.onnx do not collide.
fs::path CachePath(const ModelCard& card) {
  return CacheFolder() / "models" / card.sha256.substr(0, 16) / fs::path(card.weightsFile).filename();
}

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::vector<fs::path> OpenVinoModelsIn(const fs::path& folder) {
  std::vector<fs::path> models;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".xml" && IsFile(fs::path(entry.path()).replace_extension(".bin")))
      models.push_back(entry.path());
  }
  return models;
}

// An exporter may leave a description of its own under the model's name.
bool IsAnotherToolsFile(const fs::path& path) {
  Diagnostics diagnostics;
  const ConfigNode root = ReadYamlFile(path, diagnostics);
  const auto has = [&](const char* key) { return root.Find(key) != nullptr; };
  return !root.children.empty() && std::ranges::none_of(std::array{"weights", "preprocess", "decoder", "labels"}, has);
}

bool IsCardName(const fs::path& path) {
  const std::string ending = Lowercase(path.extension().string());
  return ending == ".yaml" || ending == ".yml";
}

}  // namespace

ModelFolders::ModelFolders(const std::vector<std::string>& fromSettings, std::vector<CustomDecoder> ownDecoders)
    : ownDecoders_(std::move(ownDecoders)) {
  CustomDecoders(ownDecoders_);  // A wrong one is the application's mistake, and not a card's.
  for (const std::string& folder : Split(Environment("MXBASE_MODEL_PATH"), ':')) {
    if (!folder.empty()) folders_.emplace_back(folder);
  }
  folders_.insert(folders_.end(), fromSettings.begin(), fromSettings.end());
}

std::vector<fs::path> ModelFolders::CardFolders() const {
  std::vector<fs::path> folders = folders_;
  folders.push_back(ShippedCards());
  return folders;
}

std::vector<std::string> ModelFolders::CardNames() const {
  std::set<std::string> names;
  for (const fs::path& folder : CardFolders()) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().extension() == ".yaml") names.insert(entry.path().stem().string());
    }
  }
  return {names.begin(), names.end()};
}

fs::path ModelFolders::Find(const std::string& reference, const fs::path& base) const {
  fs::path path = ResolvePath(base, reference);
  if (IsCardName(path) && IsFile(path)) return path;
  for (const fs::path& folder : CardFolders()) {
    if (IsFile(folder / (reference + ".yaml"))) return folder / (reference + ".yaml");
  }
  // Ultralytics exports to OpenVINO as a folder.
  if (const std::vector<fs::path> inside = OpenVinoModelsIn(path); inside.size() == 1) path = inside[0];
  if (IsFile(path)) {
    const fs::path card = fs::path(path).replace_extension(".yaml");
    return IsFile(card) && !IsAnotherToolsFile(card) ? card : path;
  }
  if (fs::path(reference).has_parent_path() || path.has_extension()) {
    Fail(ErrorCode::NotFound, "the model '{}' does not exist", path.string());
  }
  throw Error(ErrorCode::NotFound, UnknownName("model", reference, CardNames()));
}

ModelCard ModelFolders::ReadCard(const std::string& reference, const fs::path& base) const {
  const fs::path path = Find(reference, base);
  if (IsCardName(path)) return ModelCard::Read(path, ownDecoders_);
  const CardGuess guess = GuessCard(path, InspectModelFile(path));
  if (guess.openKeys.empty()) return ModelCard::Parse(guess.text, path);
  Fail(ErrorCode::NotFound,
       "the model '{}' needs a card, '{}', since the file does not settle {}. 'mxpipe models inspect' prints one to "
       "start from{}",
       path.string(), fs::path(path).replace_extension(".yaml").string(), Join(guess.openKeys),
       guess.doubt.empty() ? "" : ". As to the decoder: " + guess.doubt);
}

std::optional<fs::path> ModelFolders::FindWeights(const ModelCard& card) const {
  std::vector<fs::path> folders{card.path.parent_path()};
  folders.insert(folders.end(), folders_.begin(), folders_.end());
  for (const fs::path& folder : folders) {
    fs::path path = folder / card.weightsFile;
    if (!IsFile(path)) continue;
    const std::string actual = card.sha256.empty() ? "" : Sha256OfFile(path);
    if (actual == card.sha256) return path;
    Fail(ErrorCode::Model, "'{}' has the SHA-256 {}, but the card '{}' expects {}", path.string(), actual, card.name,
         card.sha256);
  }
  if (card.url.empty()) {
    Fail(ErrorCode::NotFound, "the weights '{}' are neither beside '{}' nor in a model folder, and the card has no url",
         card.weightsFile, card.path.string());
  }
  fs::path cached = CachePath(card);
  if (!IsFile(cached)) return std::nullopt;
  if (Sha256OfFile(cached) == card.sha256) return cached;
  Log(LogLevel::Warning, "'{}' is damaged, and needs to be downloaded again", cached.string());
  return std::nullopt;
}

fs::path ModelFolders::FetchWeights(const ModelCard& card, const std::stop_token& stop) const {
  if (std::optional<fs::path> found = FindWeights(card)) return *found;
  fs::path path = CachePath(card);
  try {
    Download(card.url, card.sha256, path, stop);
  } catch (const Error& error) {
    Fail(error.Code(),
         "cannot download the model '{}' from {}: {}. To work offline, put {} in a folder of MXBASE_MODEL_PATH",
         card.name, WithoutPasswords(card.url), error.what(), card.weightsFile);
  }
  return path;
}

}  // namespace MxBase
