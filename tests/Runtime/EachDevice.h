#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "MxBase/Runtime/Device.h"

namespace MxBase {

inline bool HasGpu() {
  return std::ranges::count(Device::Available(), "cuda") > 0;
}

/// Its tests have the first GPU as their current device. Without one they skip, or fail under MXBASE_REQUIRE_GPU=1.
class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (HasGpu()) {
      scope_.emplace(Device::Open("cuda", {.workers = 2}));
      return;
    }
    const char* required = std::getenv("MXBASE_REQUIRE_GPU");
    ASSERT_FALSE(required != nullptr && std::string_view(required) == "1") << "there is no GPU";
    GTEST_SKIP() << "there is no GPU";
  }

 private:
  std::optional<DeviceScope> scope_;
};

class OnEachDevice : public OnGpu, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda") OnGpu::SetUp();
  }
};

}  // namespace MxBase

/// Declares a suite whose tests run once with the CPU as the current device, and once with a GPU.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a name.
#define MXBASE_TEST_ON_EACH_DEVICE(suite) \
  class suite : public OnEachDevice {};   \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("cpu", "cuda"), [](const auto& run) { return run.param; })
// NOLINTEND(bugprone-macro-parentheses)
