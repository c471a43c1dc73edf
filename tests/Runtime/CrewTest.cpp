#include "MxBase/Runtime/Crew.h"

#include <gmock/gmock.h>

#include <latch>
#include <set>

namespace MxBase {
namespace {

TEST(Crew, IdleWorkersTakeParts) {
  const WorkerPool pool(3);
  Crew crew;
  for (size_t together = 0; together < 3;) {
    std::vector<std::thread::id> threads(3);
    EXPECT_LE(crew.Recruit(pool, 3), 3);
    crew.Share(3, [&](int part) {
      threads[part] = std::this_thread::get_id();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    });
    together = std::set(threads.begin(), threads.end()).size();
  }
  std::vector<int> calls(7);
  for (int job = 0; job < 500; ++job) {
    crew.Recruit(pool, 4);
    crew.Share(7, [&](int part) { ++calls[part]; });
  }
  crew.Dismiss();
  EXPECT_THAT(calls, testing::Each(500));
}

TEST(Crew, AHelperLeavesForATaskAndABusyOneIsNotAsked) {
  std::latch started(1);
  std::latch released(1);
  const WorkerPool pool(1);
  Crew crew;
  // A new pool's thread takes a moment to become idle.
  while (crew.Recruit(pool, 2) < 2) std::this_thread::yield();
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
