#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>

#include "MxBase/Pipeline/Push.h"
#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// Where a source of one's own puts its pictures. The calls are those of Pipeline.
class PictureSink {
 public:
  virtual ~PictureSink() = default;

  virtual PushStatus Push(const Image& picture, const PushOptions& options = {}) = 0;
  virtual PushStatus PushEncoded(std::span<const std::byte> bytes, const PushOptions& options = {}) = 0;
};

/// An application's own kind of live source, such as a camera with an SDK of its own.
struct CustomSource {
  /// The scheme of its URIs: a source with `uri: NAME://...` is of this kind.
  std::string name;
  /// Runs on a thread of its own for each such source, which ends when it returns and fails if it throws. It must
  /// return soon after `stop`.
  std::function<void(const std::string& uri, PictureSink& sink, const std::stop_token& stop)> read;
};

/// For every pipeline of the process. Throws if the scheme is taken. Thread-safe.
void RegisterSource(const CustomSource& source);

}  // namespace MxBase
