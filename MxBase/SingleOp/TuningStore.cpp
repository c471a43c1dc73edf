#include "MxBase/SingleOp/TuningStore.h"

#include <fmt/core.h>

#include <fstream>

#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

std::string KeyOf(const Device& device, const OpProblem& problem) {
  return device.State().Backend().Description() + "\n" + ToString(problem) + "\n";
}

std::filesystem::path PathOf(const std::string& key) {
  return CacheFolder() / "tuning" / fmt::format("{:016x}", std::hash<std::string>()(key));
}

}  // namespace

std::string ToString(const OpProblem& problem) {
  std::vector<std::string> attributes;
  for (const auto& [key, value] : problem.attributes.All()) attributes.push_back(key + "=" + value.ToString());
  std::string text = fmt::format("{}({})", problem.Name(), Join(attributes));
  for (const TensorDesc& input : problem.inputs) text += " " + ToString(input);
  text += " ->";
  for (const TensorDesc& output : problem.outputs) text += " " + ToString(output);
  return text;
}

std::string TunedVariant(const Device& device, const OpProblem& problem) {
  const std::string key = KeyOf(device, problem);
  std::string text;
  std::getline(std::ifstream(PathOf(key)), text, '\0');
  return text.starts_with(key) ? std::string(Trim(std::string_view(text).substr(key.size()))) : "";
}

void StoreTunedVariant(const Device& device, const OpProblem& problem, const std::string& variant) {
  const std::string key = KeyOf(device, problem);
  AtomicFile file(PathOf(key));
  file.File().Write(key + variant + "\n");
  file.Commit();
}

}  // namespace MxBase
