#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "MxBase/Core/Error.h"

namespace MxBase {

template <typename... Args>
[[noreturn]] void Fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// The exception being handled, as an Error. Call it only inside a catch block.
Error CurrentError();

/// What errno says now.
std::string SystemErrorText();

}  // namespace MxBase
