#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <thread>

#include "MxBase/Pipeline/Pipeline.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

TEST(AddedSourceWriters, ANameThatComesBackOverwritesNothing) {
  Scratch scratch;
  scratch.WritePicture("a.png");
  const std::string picture = scratch.Read("a.png");
  Pipeline pipeline = Pipeline::FromText(
      "stages: [{type: write_jsonl, path: '{source}.jsonl'}, {type: write_video, segment: 60}, {type: write_images}]",
      {.runUntilStopped = true});
  std::future<Summary> run = std::async(std::launch::async, [&] { return pipeline.Run(); });
  for (int round = 0; round < 2; ++round) {
    pipeline.AddSource("door", {{"push", true}});
    EXPECT_EQ(pipeline.PushEncoded("door", std::as_bytes(std::span(picture))), PushStatus::Accepted);
    pipeline.RemoveSource("door");
    while (!pipeline.Sources().empty()) std::this_thread::yield();
  }
  pipeline.Stop();

  EXPECT_FALSE(run.get().failed);
  EXPECT_EQ(scratch.FilesUnder("out"), (std::set<std::string>{"door.jsonl", "door-000000.mp4", "door-000001.mp4",
                                                              "door/000000.jpg", "door/000000.2.jpg"}));
  EXPECT_EQ(std::ranges::count(scratch.Read("out/door.jsonl"), '\n'), 2);
}

}  // namespace
}  // namespace MxBase
