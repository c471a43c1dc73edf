#pragma once

#include <map>
#include <string>

#include "MxBase/Pipeline/Result.h"

namespace MxBase {

/// Line counts have one shape in results, summaries, the API and saved counters. `Json` is one of nlohmann's types.
template <typename Json>
Json JsonOfLines(const std::map<std::string, LineCount>& lines) {
  Json json = Json::object();
  for (const auto& [name, line] : lines) {
    Json& entry = json[name] = {{"in", line.in}, {"out", line.out}, {"classes", Json::object()}};
    for (const auto& [label, own] : line.byLabel) entry["classes"][label] = {{"in", own.in}, {"out", own.out}};
  }
  return json;
}

template <typename Json>
std::map<std::string, LineCount> LinesOfJson(const Json& json) {
  std::map<std::string, LineCount> lines;
  for (const auto& [name, entry] : json.items()) {
    LineCount& line = lines[name] = {{entry.at("in"), entry.at("out")}};
    for (const auto& [label, own] : entry.at("classes").items()) line.byLabel[label] = {own.at("in"), own.at("out")};
  }
  return lines;
}

}  // namespace MxBase
