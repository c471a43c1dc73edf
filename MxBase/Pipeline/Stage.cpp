#include "MxBase/Pipeline/Stage.h"

#include "MxBase/Core/Config.h"
#include "MxBase/Core/Fail.h"
#include "MxBase/Pipeline/Results/OutputPath.h"

namespace MxBase {

void StageSetup::Refuse(std::string_view key, const std::string& message) const {
  diagnostics.Add(node.Where(key), message);
}

bool StageSetup::Attempt(std::string_view key, const std::function<void()>& step) const {
  return diagnostics.Attempt(node.Where(key), step);
}

void StageSetup::ForEachEntry(std::string_view key,
                              const std::function<void(const std::string&, const Value&)>& step) const {
  if (!keys.Has(key)) return;
  const Value::Entries& entries = keys.Entries(key);
  const ConfigNode* map = node.Find(key);
  for (size_t i = 0; i < entries.size(); ++i) {
    diagnostics.Attempt(map != nullptr ? map->children.at(i).keyWhere : node.where,
                        [&] { step(entries[i].name, entries[i].value); });
  }
}

bool StageSetup::IsGiven(std::string_view key) const {
  return node.Find(key) != nullptr;
}

std::filesystem::path StageSetup::BaseFolderOf(std::string_view key) const {
  return node.Where(key).line == 0 ? "" : fileFolder;
}

OutputPath& StageSetup::Output(std::vector<std::string> placeholders) const {
  if (!keys.Has("path"))
    Fail(ErrorCode::InvalidArgument, "its type has no 'path'; pass it through TextOutput::Declare");
  return *(output = std::make_shared<OutputPath>(*this, std::move(placeholders)));
}

}  // namespace MxBase
