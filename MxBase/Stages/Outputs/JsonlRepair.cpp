#include "MxBase/Stages/Outputs/JsonlRepair.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Pipeline/Result.h"

namespace MxBase {
namespace {

namespace fs = std::filesystem;

std::string AfterLastLineBreak(const fs::path& path) {
  constexpr std::streamoff kBlockBytes = 65536;
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::streamoff size = file.tellg();
  for (std::streamoff length = std::min(size, kBlockBytes); file; length = std::min(size, 2 * length)) {
    std::string tail(static_cast<size_t>(length), '\0');
    if (!file.seekg(size - length).read(tail.data(), length)) break;
    const size_t lineBreak = tail.rfind('\n');
    if (lineBreak != std::string::npos) return tail.substr(lineBreak + 1);
    if (length == size) return tail;
  }
  Fail(ErrorCode::Io, "cannot read '{}': {}", path.string(), SystemErrorText());
}

// A line opens with its source, so there is no need to parse it.
std::string_view Opening(std::string_view line) {
  return line.substr(0, line.find(R"(,"frame":)"));
}

}  // namespace

void CutTornLine(const fs::path& path) {
  if (!fs::is_regular_file(path)) return;
  const std::string tail = AfterLastLineBreak(path);
  if (tail.empty()) return;
  Log(LogLevel::Warning, "'{}' ends in a torn line; cutting off its {} bytes", path.string(), tail.size());
  fs::resize_file(path, fs::file_size(path) - tail.size());
}

void RepairLastLine(const fs::path& path) {
  if (!fs::is_regular_file(path)) return;
  if (!nlohmann::json::accept(AfterLastLineBreak(path))) return CutTornLine(path);
  OutputFile(path, OutputFile::Mode::Append).Write("\n");
}

void DropLinesOf(const std::vector<std::string>& sources, const fs::path& path) {
  std::set<std::string, std::less<>> dropped;
  for (const std::string& source : sources) dropped.emplace(Opening(ToJson(Result{.source = source})));
  DropLines(path, [&](std::string_view line) { return dropped.contains(Opening(line)); });
}

void DropLines(const fs::path& path, const std::function<bool(std::string_view)>& drops) {
  if (!fs::is_regular_file(path)) return;
  AtomicFile rewritten(fs::canonical(path));
  std::string line;
  ReadBlocks(path, [&](std::string_view block) {
    std::string kept;
    for (size_t end = block.find('\n'); end != std::string_view::npos; end = block.find('\n')) {
      line += block.substr(0, end + 1);
      if (!drops(line)) kept += line;
      line.clear();
      block.remove_prefix(end + 1);
    }
    line += block;
    rewritten.File().Write(kept);
  });
  rewritten.Commit();
}

}  // namespace MxBase
