#pragma once

#include <map>
#include <string>

#include "MxBase/Core/Params.h"

namespace MxBase {

struct Url;

/// Throws if FFmpeg would garble the username or the password.
void CheckCredentials(const Url& url);

/// What FFmpeg is asked to open, and what it may use for that.
struct Address {
  enum class Kind { File, Rtsp, OtherNetwork, Device };

  static Address OfFile(const std::string& path);
  /// Whether `uri` is a URL or a V4L2 device.
  static bool IsCamera(const std::string& uri);
  /// `keys` are a source's. Throws if they cannot work.
  static Address OfCamera(const std::string& uri, const Params& keys);

  Kind kind = Kind::File;
  std::string url;  ///< With its password.
  std::map<std::string, std::string> options;
};

}  // namespace MxBase
