#include "MxBase/Model/Engines/OnnxFile.h"

#include <map>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

constexpr size_t kLargestFile = Limits::kOnnxFileBytes;

enum class Message { Model, Graph, Function, Node, Attribute };
constexpr protozero::pbf_tag_type kVersionOfModel = 1;
constexpr protozero::pbf_tag_type kTypeOfNode = 4;

bool IsOnnx(const std::filesystem::path& path) {
  std::error_code error;
  return Lowercase(path.extension().string()) == ".onnx" && file_size(path, error) <= kLargestFile;
}

}  // namespace

std::optional<std::string> DamageOfOnnxFile(const std::filesystem::path& path) {
  if (!IsOnnx(path)) return std::nullopt;
  const std::string bytes = ReadFile(path, kLargestFile);
  protozero::pbf_reader model(bytes);
  bool begins = false;
  try {
    if (!model.next()) return "the file is empty";
    begins = model.tag() == kVersionOfModel;
    for (bool more = begins; more; more = model.next()) model.skip();
  } catch (const protozero::end_of_buffer_exception&) {
    if (begins) return fmt::format("it is cut short, after {} bytes", bytes.size());
  } catch (const protozero::exception&) {
    if (begins) return "it is damaged";
  }
  return begins ? std::nullopt : std::optional("it is not an ONNX model");
}

bool OnnxFileSelects(const std::filesystem::path& path) try {
  using enum Message;
  // The fields of onnx.proto that lead to nodes.
  static const std::map<std::pair<Message, protozero::pbf_tag_type>, Message> children{
      {{Model, 7}, Graph},    {{Model, 25}, Function}, {{Graph, 1}, Node},      {{Function, 7}, Node},
      {{Node, 5}, Attribute}, {{Attribute, 6}, Graph}, {{Attribute, 11}, Graph}};
  static const std::set<std::string> selecting{"NonMaxSuppression", "NonZero", "Compress", "Unique"};
  const std::string bytes = ReadFile(path, kLargestFile);
  std::vector open{std::pair(Model, protozero::pbf_reader(bytes))};
  while (!open.empty()) {
    auto& [kind, message] = open.back();
    if (!message.next()) {
      open.pop_back();
      continue;
    }
    const bool nests = message.wire_type() == protozero::pbf_wire_type::length_delimited;
    if (const auto child = children.find({kind, message.tag()}); nests && child != children.end()) {
      open.emplace_back(child->second, message.get_message());
    } else if (nests && kind == Node && message.tag() == kTypeOfNode) {
      if (selecting.contains(message.get_string())) return true;
    } else {
      message.skip();
    }
  }
  return false;
} catch (const protozero::exception&) {
  return false;  // It is in another format, or the engine will say what is wrong.
}

}  // namespace MxBase
