#include "MxBase/Model/Engines/OnnxFile.h"

#include <fmt/core.h>

#include <fstream>

#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

// Protocol Buffers: a field opens with its number times eight, plus one of these.
constexpr uint64_t kNumber = 0;
constexpr uint64_t kBytes = 2;
constexpr int kVersionTag = 1 * 8 + kNumber;
constexpr char kOperatorTypeTag = 4 * 8 + kBytes;

uint64_t ReadVarint(std::istream& file) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const int byte = file.get();
    value |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

}  // namespace

std::optional<std::string> DamageOfOnnxFile(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (error || !file || Lowercase(path.extension().string()) != ".onnx") return std::nullopt;
  if (size == 0) return "the file is empty";
  if (file.peek() != kVersionTag) return "it is not an ONNX model";
  while (file.peek() != std::ifstream::traits_type::eof()) {
    const uint64_t kind = ReadVarint(file) % 8;
    const uint64_t value = ReadVarint(file);
    if (!file) return fmt::format("it is cut short, after {} bytes", size);
    if (kind == kNumber) continue;
    if (kind != kBytes) return std::nullopt;
    const auto start = static_cast<uint64_t>(file.tellg());
    if (value > size - start)
      return fmt::format("it is cut short: it has {} bytes of at least {}", size, start + value);
    file.seekg(static_cast<std::streamoff>(value), std::ios::cur);
  }
  return std::nullopt;
}

// Looks for the encoded field, which finds it in subgraphs and functions too.
bool OnnxFileSelects(const std::filesystem::path& path) {
  constexpr size_t kOverlap = 32;
  bool found = false;
  std::string window;
  ReadBlocks(path, [&](std::string_view block) {
    window.erase(0, window.size() - std::min(window.size(), kOverlap)).append(block);
    for (const std::string_view type : {"NonMaxSuppression", "NonZero", "Compress", "Unique"}) {
      found = found || window.find(std::string{kOperatorTypeTag, static_cast<char>(type.size())}.append(type)) !=
                           std::string::npos;
    }
  });
  return found;
}

}  // namespace MxBase
