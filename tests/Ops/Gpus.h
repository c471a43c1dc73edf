#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "MxBase/Runtime/Device.h"

namespace MxBase {

/// The first GPU. If there is none, the test skips, or fails under MXBASE_REQUIRE_GPU=1.
inline void FindGpu(std::optional<Device>& device) {
  const std::vector<std::string> names = Device::Available();
  if (std::ranges::none_of(names, [](const std::string& name) { return name.starts_with("cuda"); })) {
    const char* required = std::getenv("MXBASE_REQUIRE_GPU");
    ASSERT_FALSE(required != nullptr && std::string_view(required) == "1") << "there is no GPU";
    GTEST_SKIP() << "there is no GPU";
  }
  device = Device::Open("cuda");
}

}  // namespace MxBase
