#include "MxBase/Pipeline/EventId.h"

#include <fmt/core.h>

#include <filesystem>
#include <random>

#include "MxBase/Model/Sha256.h"

namespace MxBase {

std::string EventSeed(const SourceSpec& source) {
  if (source.live) {
    std::random_device random;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  }
  std::error_code ignored;
  return fmt::format("{} {}", source.name,
                     source.files.empty() ? 0 : std::filesystem::file_size(source.files[0], ignored));
}

std::string EventId(const std::string& seed, const std::string& origin, double time, const ResultEvent& event) {
  Sha256 checksum;
  checksum.Add(fmt::format("{}\n{}\n{}\n{}\n", seed, origin, time, event.type));
  for (const auto& [key, value] : event.fields.All()) checksum.Add(fmt::format("{}={}\n", key, value.ToString()));
  return checksum.Finish().substr(0, 32);
}

}  // namespace MxBase
