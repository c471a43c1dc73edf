#include "MxBase/Runtime/Crew.h"

#include <gmock/gmock.h>

#include <latch>

namespace MxBase {
namespace {

// A new pool's threads take a moment to become idle.
void RecruitAll(Crew& crew, const WorkerPool& pool, int count) {
  while (crew.Recruit(pool, count) < count) std::this_thread::yield();
}

TEST(Crew, IdleWorkersTakeParts) {
  const WorkerPool pool(3);
  Crew crew;
  RecruitAll(crew, pool, 3);
  EXPECT_EQ(crew.Recruit(pool, 3), 3);
  std::latch together(3);
  crew.Share(3, [&](int) { together.arrive_and_wait(); });
  std::vector<int> calls(7);
  for (int job = 0; job < 500; ++job) crew.Share(7, [&](int part) { ++calls[part]; });
  crew.Dismiss();
  EXPECT_THAT(calls, testing::Each(500));
}

TEST(Crew, AHelperLeavesForATaskAndABusyOneIsNotAsked) {
  std::latch started(1);
  std::latch released(1);
  const WorkerPool pool(1);
  Crew crew;
  RecruitAll(crew, pool, 2);
  pool.Post(0, [&] {
    started.count_down();
    released.wait();
  });
  started.wait();
  Crew second;
  EXPECT_EQ(second.Recruit(pool, 2), 1);
  int calls = 0;
  crew.Share(4, [&](int) { ++calls; });
  EXPECT_EQ(calls, 4);
  released.count_down();
  crew.Dismiss();
}

}  // namespace
}  // namespace MxBase
