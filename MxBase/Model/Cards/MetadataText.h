#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text on its way from a model file's metadata into a card.
namespace MxBase {

/// The items of a list, or of a dictionary whose keys count from 0, as Python prints them. Nothing for any other text.
std::optional<std::vector<std::string>> ReadPythonList(std::string_view text);

/// What Ultralytics saves beside an OpenVINO model, in the words that it would have put into an ONNX file. Empty if
/// there is no such file.
std::map<std::string, std::string> MetadataBeside(const std::filesystem::path& weights);

/// One line that YAML reads as `text`, whatever that holds.
std::string QuoteForYaml(std::string_view text);

}  // namespace MxBase
