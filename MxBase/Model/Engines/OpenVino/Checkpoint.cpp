#include "MxBase/Model/Engines/OpenVino/Checkpoint.h"

#include <nlohmann/json.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/TensorDesc.h"

namespace MxBase {

// The file is a little-endian 64-bit length, that much JSON, and then the data, which the JSON gives offsets into.
Checkpoint::Checkpoint(const std::filesystem::path& path) : file_(path, std::ios::binary) {
  constexpr uint64_t kLongestHeader = 16 << 20;
  uint64_t headerBytes = 0;
  file_.read(reinterpret_cast<char*>(&headerBytes), sizeof headerBytes);
  std::string header(std::min(headerBytes, kLongestHeader), '\0');
  file_.read(header.data(), std::ssize(header));
  if (!file_ || header.size() != headerBytes) Fail(ErrorCode::Model, "it is not a safetensors file");
  const size_t dataStart = sizeof headerBytes + headerBytes;
  const size_t dataBytes = std::filesystem::file_size(path) - dataStart;
  try {
    const auto tensors = nlohmann::json::parse(header);
    for (const auto& [name, tensor] : tensors.items()) {
      if (name == "__metadata__" || tensor.at("dtype") != "F32") continue;
      const auto shape = tensor.at("shape").get<std::vector<size_t>>();
      const auto [begin, end] = tensor.at("data_offsets").get<std::pair<size_t, size_t>>();
      TensorDesc desc{{}, DataType::Float32};
      for (const size_t extent : shape) desc.shape.Append(static_cast<int64_t>(extent));
      if (begin > end || end > dataBytes || end - begin != desc.ByteSize()) {
        Fail(ErrorCode::Model, "it is cut short or damaged at the tensor '{}'", name);
      }
      entries_[name] = {shape, dataStart + begin, desc.ElementCount()};
    }
  } catch (const nlohmann::json::exception& error) {
    Fail(ErrorCode::Model, "it is not a safetensors file: {}", error.what());
  }
}

Checkpoint::Weights Checkpoint::Read(const std::string& name) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) Fail(ErrorCode::Model, "it has no float32 tensor '{}'", name);
  Weights weights{found->second.shape, std::vector<float>(found->second.count)};
  file_.seekg(static_cast<std::streamoff>(found->second.offset));
  file_.read(reinterpret_cast<char*>(weights.values.data()),
             static_cast<std::streamsize>(weights.values.size() * sizeof(float)));
  if (!file_) Fail(ErrorCode::Io, "cannot read the tensor '{}'", name);
  return weights;
}

}  // namespace MxBase
