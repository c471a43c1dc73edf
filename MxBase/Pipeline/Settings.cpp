#include "MxBase/Pipeline/Settings.h"

#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Yaml.h"

namespace MxBase {

Settings Settings::FromFile(const std::string& path) {
  using enum Param::Type;
  const Schema schema{
      "settings",
      "",
      {Param("log_level", Text, "").OneOf(LogLevelNames()).Default("info"), Param("log_file", Text, "").Default(""),
       Param("threads", Int, "").Range(0, Limits::kThreads).Default(0),
       Param("pool_cap_mb", Int, "").AtLeast(0).Default(0),
       Param("model_folders", Texts, "").Items(0, 64).Default(Value::Texts{})}};
  Diagnostics diagnostics;
  ConfigNode root = ReadYamlFile(path, diagnostics);
  ExpandVariables(root, diagnostics);
  const Params keys = ReadParams(root, schema, diagnostics);
  diagnostics.ThrowIfAny();

  const std::filesystem::path base = std::filesystem::path(path).parent_path();
  Settings settings;
  settings.logLevel = LogLevelNamed(keys.Text("log_level"));
  if (!keys.Text("log_file").empty()) settings.logFile = ResolvePath(base, keys.Text("log_file"));
  settings.device = {keys.Int("threads"), static_cast<size_t>(keys.Int("pool_cap_mb")) * 1'000'000};
  for (const std::string& folder : keys.Texts("model_folders"))
    settings.modelFolders.push_back(ResolvePath(base, folder));
  return settings;
}

}  // namespace MxBase
