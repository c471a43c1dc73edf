#include <algorithm>

#include "MxBase/Pipeline/Pipeline.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using Files = std::set<std::string>;

class Writers : public testing::Test {
 protected:
  Writers() {
    for (const char* name : {"door/a.png", "door/b.png", "hall/a.png"}) scratch_.WritePicture(name);
  }

  static Summary Write(const std::string& stages, const std::vector<std::string>& inputs = {"door", "hall"}) {
    return Pipeline::FromText("stages: [" + stages + "]", {.inputs = inputs}).Run();
  }

  int64_t Lines(const std::string& name) const { return std::ranges::count(scratch_.Read(name), '\n'); }

  Scratch scratch_;
};

TEST_F(Writers, FillInPlaceholders) {
  const std::vector<std::pair<std::string, Files>> cases{
      {"{type: write_jsonl}", {"results.jsonl"}},
      {"{type: write_jsonl, path: '{source}/r.jsonl'}", {"door/r.jsonl", "hall/r.jsonl"}},
      {"{type: write_video}", {"door.mp4", "hall.mp4"}},
      {"{type: write_video, path: one.mp4, sources: [hall]}", {"one.mp4"}},
      {"{type: write_images}", {"door/000000.jpg", "door/000001.jpg", "hall/000000.jpg"}},
      {"{type: write_images, path: '{source}-{frame}.png'}", {"door-0.png", "door-1.png", "hall-0.png"}},
      {"{type: write_images, path: '{source}-{stem}.png'}", {"door-a.png", "door-b.png", "hall-a.png"}},
      {"{type: write_images, path: '{stem}.png'}", {"door/a.png", "b.png", "hall/a.png"}}};
  for (const auto& [stage, files] : cases) {
    EXPECT_FALSE(Write(stage).failed) << stage;
    EXPECT_EQ(scratch_.FilesUnder("out"), files) << stage;
    std::filesystem::remove_all("out");
  }
}

TEST_F(Writers, BracesInAFileNameAreNoPlaceholder) {
  scratch_.WritePicture("{frame}.png");
  Write("{type: write_images, path: '{source}-{stem}.png'}", {"{frame}.png"});
  EXPECT_EQ(scratch_.FilesUnder("out"), Files{"{frame}-{frame}.png"});
}

TEST_F(Writers, JsonLinesAreReplacedOrAppended) {
  scratch_.Write("out/results.jsonl", "old\n");
  Write("{type: write_jsonl, if_exists: append}");
  EXPECT_TRUE(scratch_.Read("out/results.jsonl").starts_with("old\n{"));
  EXPECT_EQ(Lines("out/results.jsonl"), 4);
  Write("{type: write_jsonl}");
  EXPECT_EQ(Lines("out/results.jsonl"), 3);
}

TEST_F(Writers, VideosAndImagesAreKeptUnlessReplaced) {
  for (const auto& [type, ending] : {std::pair("write_video", ".mp4"), {"write_images", ".png"}}) {
    const std::string first = std::string("x") + ending;
    const std::string stage = std::string("{type: ") + type + ", path: " + first;
    scratch_.Write("out/" + first, "old");
    EXPECT_ERROR(Write(stage + ", if_exists: error}", {"hall"}), Config, "exists already");
    Write(stage + ", if_exists: append}", {"hall"});
    EXPECT_EQ(scratch_.Read("out/" + first), "old");
    Write(stage + "}", {"hall"});
    EXPECT_EQ(scratch_.FilesUnder("out"), (Files{first, std::string("x.2") + ending}));
    EXPECT_EQ(scratch_.Read("out/" + first), scratch_.Read(std::string("out/x.2") + ending));
    std::filesystem::remove_all("out");
  }
}

TEST_F(Writers, AClashIsFoundBeforeAnyFileIsTouched) {
  scratch_.Write("out/old.jsonl", "old");
  std::filesystem::create_symlink("../door/a.png", "out/soft.jsonl");
  std::filesystem::create_hard_link("door/a.png", "out/hard.jsonl");
  const Files before = scratch_.FilesUnder(".");
  const std::string picture = scratch_.Read("door/a.png");
  const std::vector<std::pair<std::string, const char*>> cases{
      {"{type: write_jsonl, path: old.jsonl, if_exists: error}", "exists already"},
      {"{type: write_jsonl, path: sub/../results.jsonl}", "both 'write_jsonl' and 'write_jsonl_2' would write"},
      {"{type: write_video, path: all.mp4}", "both 'write_video' for 'door' and 'write_video' for 'hall'"},
      {"{type: write_images, path: '{frame}.png'}", "would write 'out/0.png'"},
      {"{type: write_images, path: '{source}.png'}", "each frame of 'door' would overwrite the last"},
      {"{type: write_images, path: '../{source}/{stem}.png'}", "would overwrite an input"},
      {"{type: write_jsonl, path: soft.jsonl}", "would overwrite an input"},
      {"{type: write_jsonl, path: hard.jsonl, if_exists: append}", "would overwrite an input"},
      {"{type: write_jsonl, path: ../door}", "is a folder"},
      {"{type: write_jsonl, path: old.jsonl/r.jsonl}", "is not a folder"}};
  for (const auto& clash : cases) {
    EXPECT_ERROR(Write("{type: write_jsonl}, " + clash.first), Config, clash.second) << clash.first;
  }
  EXPECT_EQ(scratch_.FilesUnder("."), before);
  EXPECT_EQ(scratch_.Read("out/old.jsonl"), "old");
  EXPECT_EQ(scratch_.Read("door/a.png"), picture);
}

TEST_F(Writers, ThePipelineFileIsAnInputToo) {
  scratch_.Write("p.yaml", "{sources: [door], stages: [{type: write_jsonl, path: p.yaml}]}");
  EXPECT_ERROR(Pipeline::FromFile("p.yaml", {.outputFolder = "."}).Run(), Config, "would overwrite an input");
}

}  // namespace
}  // namespace MxBase
