#pragma once

#include <stdexcept>
#include <string>

namespace MxBase {

enum class ErrorCode {
  InvalidArgument,  ///< A call was given a value that it cannot use.
  Config,           ///< A pipeline, card or settings file is wrong. The message lists each mistake on its own line.
  NotFound,
  Unsupported,
  OutOfMemory,
  Timeout,
  Io,
  Model,
  Capture,  ///< A rule of stream capture was broken.
  Internal,
};

/// The one exception type of the library. Its message names the thing, the value and what was expected.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode Code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace MxBase
