#pragma once

#include <map>
#include <string>

#include "MxBase/Core/Params.h"
#include "MxBase/Media/Connect/Trust.h"

namespace MxBase {

struct Url;

/// Throws if FFmpeg would garble the username or the password.
void CheckCredentials(const Url& url);

/// What FFmpeg is asked to open, and what it may use for that.
struct Address {
  enum class Kind { File, Rtsp, OtherNetwork, Device };

  /// `keys` are a source's.
  static Address OfFile(const std::string& path, const Params& keys = {});
  /// Whether `uri` is a URL or a V4L2 device.
  static bool IsCamera(const std::string& uri);
  /// Throws if the keys cannot work.
  static Address OfCamera(const std::string& uri, const Params& keys);

  Kind kind = Kind::File;
  std::string url;  ///< With its password.
  std::map<std::string, std::string> options;
  Trust trust{};
  /// Unless it is 0: the rate of a file, whatever that says itself, or at which to ask for single pictures.
  double fps = 0;
  /// Unless it is 0, it overrules the stream's.
  double pixelAspect = 0;
};

}  // namespace MxBase
