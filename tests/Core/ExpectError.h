#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "MxBase/Core/Error.h"

namespace MxBase {

inline testing::AssertionResult ThrowsError(const std::function<void()>& action, ErrorCode code,
                                            std::string_view fragment) {
  try {
    action();
  } catch (const Error& error) {
    if (error.Code() == code && std::string_view(error.what()).find(fragment) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "it threw code " << static_cast<int>(error.Code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it threw nothing";
}

}  // namespace MxBase

/// Expects an Error with this ErrorCode, and with `fragment` in its message.
#define EXPECT_ERROR(expression, code, fragment) \
  EXPECT_TRUE(::MxBase::ThrowsError([&] { static_cast<void>(expression); }, ::MxBase::ErrorCode::code, fragment))
