#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Core/Schema.h"

namespace MxBase {

/// Whom an encrypted connection accepts. By default: whom the system's authorities vouch for, under the URL's name.
struct Trust {
  /// The keys `ca_file` and `fingerprint`.
  static std::vector<Param> Declare();
  /// Throws if they are wrong. A relative `ca_file` starts at `base`.
  static Trust Read(const Params& keys, const std::filesystem::path& base);

  /// The authorities to trust, in place of the system's.
  std::string caFile;
  /// SHA-256, in hexadecimal, of the one certificate to accept, whatever its names and dates.
  std::string fingerprint;
  /// For a server that asks who we are.
  std::string certFile{};
  std::string keyFile{};
};

}  // namespace MxBase
