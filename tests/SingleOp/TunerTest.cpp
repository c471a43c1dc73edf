#include "MxBase/SingleOp/Tuner.h"

#include <gtest/gtest.h>

#include "MxBase/Core/Fail.h"
#include "MxBase/SingleOp/TuningStore.h"
#include "MxBase/SingleOp/Variants.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

KernelVariant Filling(const char* name, int value, int* runs = nullptr) {
  const auto kernel = MakeKernel([=](const Command& command) {
    if (value < 0) Fail(ErrorCode::Internal, "it broke");
    if (runs != nullptr) ++*runs;
    std::memset(command.outputs[0].Data(), value, command.outputs[0].Desc().ByteSize());
  });
  return {name, [kernel](const OpProblem&) { return Offer{kernel}; }};
}

class Tuner : public testing::Test {
 protected:
  void SetUp() override { setenv("XDG_CACHE_HOME", std::filesystem::current_path().c_str(), 1); }
  void TearDown() override { unsetenv("XDG_CACHE_HOME"); }

  OpProblem ProblemOf(int64_t length) { return {&op_, {}, {{{length}}}, {{{length}}}}; }

  Scratch scratch_;
  Device device_ = Device::Current();
  Operator op_{{"fake"}};
};

TEST_F(Tuner, SkipsWhatIsUnsuitableOrWrongAndKeepsTheWinnerForThatShape) {
  int runs = 0;
  op_.variants = {Filling("wrong", 50),
                  {"picky", [](const OpProblem&) { return Offer{nullptr, "too odd"}; }},
                  Filling("reference", 7, &runs)};
  const Tuning tuning = TuneProblem(ProblemOf(64), device_, 5);
  EXPECT_EQ(tuning.trials.at(0).whySkipped, "64 of its 64 results differ from the reference's");
  EXPECT_EQ(tuning.trials.at(1).whySkipped, "too odd");
  EXPECT_EQ(tuning.winner, "reference");
  EXPECT_EQ(runs, 2 + 5) << "as the oracle, to be checked, and to be timed";

  EXPECT_EQ(PrepareKernel(device_, ProblemOf(64), "").variant, "reference");
  EXPECT_EQ(PrepareKernel(device_, ProblemOf(64), "wrong").variant, "wrong");
  EXPECT_EQ(PrepareKernel(device_, ProblemOf(65), "").variant, "wrong");
  StoreTunedVariant(device_, ProblemOf(64), "gone");
  EXPECT_EQ(PrepareKernel(device_, ProblemOf(64), "").variant, "wrong");
}

TEST_F(Tuner, AFailedStreamStopsItAndStoresNothing) {
  op_.variants = {Filling("broken", -1), Filling("reference", 7)};
  EXPECT_ERROR(TuneProblem(ProblemOf(64), device_, 5), Internal, "at the variant 'broken': it broke");
  EXPECT_TRUE(scratch_.FilesUnder(".").empty());
}

}  // namespace
}  // namespace MxBase
