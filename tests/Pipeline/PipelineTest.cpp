#include "MxBase/Pipeline/Pipeline.h"

#include <array>

#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using Texts = std::vector<std::string>;

class PipelineFile : public testing::Test {
 protected:
  PipelineFile() {
    scratch_.WritePicture("a.png");
    // A card whose weights are not here yet passes the checks, which download nothing.
    scratch_.Write("pets.yaml", "{weights: {file: pets.onnx, url: 'https://example.invalid/pets.onnx', sha256: " +
                                    std::string(64, 'a') +
                                    "}, preprocess: {size: [32, 32]}, decoder: yolox, labels: [kitten, puppy]}");
  }

  Texts Mistakes(const std::string& yaml) const {
    scratch_.Write("p.yaml", yaml);
    Texts lines;
    try {
      Pipeline::FromFile("p.yaml");
    } catch (const Error& error) {
      EXPECT_EQ(error.Code(), ErrorCode::Config);
      std::istringstream text(error.what());
      for (std::string line; std::getline(text, line);) lines.push_back(line);
    }
    return lines;
  }

  Scratch scratch_;
};

struct Mistake {
  const char* line;
  /// The text at which the message must point: its last occurrence in the line.
  std::string_view at;
  const char* says;
};

void ExpectReport(const std::string& report, int lineNumber, const Mistake& mistake) {
  const size_t column = std::string_view(mistake.line).rfind(mistake.at) + 1;
  const std::string place = "p.yaml:" + std::to_string(lineNumber) + ":" + std::to_string(column) + ": ";
  EXPECT_TRUE(report.starts_with(place) && report.find(mistake.says) != std::string::npos)
      << mistake.line << "\n  expected " << place << mistake.says << "\n  but got " << report;
}

constexpr std::array kWrongStages{
    Mistake{"- {type: drew}", "drew", "did you mean 'draw'?"},
    Mistake{"- {type: opp, op: flip}", "opp", "did you mean 'op'?"},
    Mistake{"- {type: op, op: flop}", "flop", "did you mean 'flip'?"},
    Mistake{"- {tpye: draw}", "{", "did you mean 'type'?"},
    Mistake{"- {type: draw, lables: true}", "lables", "did you mean 'labels'?"},
    Mistake{"- {type: op, op: flip, directon: both}", "directon", "did you mean 'direction'?"},
    Mistake{"- {type: draw, labels: maybe}", "maybe", "must be true or false, not 'maybe'"},
    Mistake{"- {type: detect, model: pets.yaml, min_score: 1.5}", "1.5", "from 0 to 1, not '1.5'"},
    Mistake{"- {type: detect, model: pets.yaml, precision: fp23}", "fp23", "'fp32'"},
    Mistake{"- {type: draw, labels: true, labels: false}", "labels", "duplicate key 'labels'"},
    Mistake{"- {type: draw, name: first}", "first", "duplicate stage name 'first'"},
    Mistake{"- {type: draw, name: loop, input: loop}", "loop", "cycle"},
    Mistake{"- {type: draw, input: last}", "last", "cycle"},
    Mistake{"- {type: draw, input: frist}", "frist", "did you mean 'first'?"},
    Mistake{"- {type: draw, sources: [dor]}", "[", "did you mean 'door'?"},
    Mistake{"- {type: detect, model: pets.yaml, classes: [kiten]}", "[", "did you mean 'kitten'?"},
    Mistake{"- {type: detect}", "{", "needs the key 'model'"},
    Mistake{"- {type: detect, model: yolox-nan}", "yolox", "did you mean 'yolox-nano'?"},
    Mistake{"- {type: detect, model: absent.onnx}", "absent", "'absent.onnx' does not exist"},
    Mistake{"- {type: infer, model: pets.yaml, input: decode}", "{", "put a 'preprocess' stage before it"},
    Mistake{"- {type: postprocess, model: pets.yaml, input: decode}", "{", "needs an 'infer' stage"},
    Mistake{"- {type: op, op: rotate, degrees: 45, input: decode}", "{", "multiple of 90"},
    Mistake{"- {type: decode}", "{", "can only be the first stage"},
    Mistake{"- {type: write_jsonl, path: '${MXBASE_NEVER_SET}.jsonl'}", "'$", "'MXBASE_NEVER_SET' is not set"},
    Mistake{"- {type: write_jsonl, path: '{sorce}.jsonl'}", "'{", "did you mean 'source'?"},
    Mistake{"- {type: write_video, path: out.avi}", "out", "must end in .mp4"},
    Mistake{"- {type: write_images, path: '{frame}.txt'}", "'{", "must end in .jpg"}};

std::string WithStages(const std::string& lines) {
  return "sources: {door: a.png}\nstages:\n- {type: draw, name: first}\n" + lines + "- {type: draw, name: last}\n";
}

TEST_F(PipelineFile, EachWrongStageGivesOneMessageWithItsPlace) {
  for (const Mistake& mistake : kWrongStages) {
    const Texts reports = Mistakes(WithStages(mistake.line + std::string("\n")));
    EXPECT_EQ(reports.size(), 1U) << mistake.line << testing::PrintToString(reports);
    if (!reports.empty()) ExpectReport(reports[0], 4, mistake);
  }
}

TEST_F(PipelineFile, AllMistakesComeTogetherInTheOrderOfTheFile) {
  std::string lines;
  for (const Mistake& mistake : kWrongStages) lines.append(mistake.line).append("\n");
  const Texts reports = Mistakes(WithStages(lines));
  ASSERT_EQ(reports.size(), kWrongStages.size()) << testing::PrintToString(reports);
  for (size_t i = 0; i < reports.size(); ++i) ExpectReport(reports[i], static_cast<int>(4 + i), kWrongStages[i]);
}

TEST_F(PipelineFile, EveryUnknownNameInAListIsReported) {
  EXPECT_EQ(Mistakes(WithStages("- {type: draw, sources: [x, door, y]}\n")).size(), 2U);
  EXPECT_EQ(Mistakes(WithStages("- {type: draw, input: [x, first, y]}\n")).size(), 2U);
  EXPECT_EQ(Mistakes(WithStages("- {type: detect, model: pets.yaml, classes: [x, puppy, 0, 2]}\n")).size(), 2U);
}

TEST_F(PipelineFile, MistakesOutsideTheStagesHaveTheirPlacesToo) {
  scratch_.Write("notes/readme.txt", "");
  for (const Mistake& mistake : {Mistake{"sorces: {door: a.png}", "sorces", "did you mean 'sources'?"},
                                 {"version: 2", "2", "version 2 is not supported"},
                                 {"sources: {door: absent.mp4}", "absent", "cannot find the input 'absent.mp4'"},
                                 {"sources: {door: notes}", "notes", "holds no video or image"},
                                 {"sources: {door: '*.mp4'}", "'*", "holds no video or image"},
                                 {"sources: {door: {uri: a.png, max_frame: 1}}", "max", "did you mean 'max_frames'?"},
                                 {"sources: {door: a.png, door: a.png}", "door", "duplicate key 'door'"},
                                 {"sources: {../up: a.png}", "a.png", "must work as a relative path"}}) {
    const Texts reports = Mistakes(mistake.line + std::string("\nstages: [{type: draw}]"));
    EXPECT_EQ(reports.size(), 1U) << mistake.line << testing::PrintToString(reports);
    if (!reports.empty()) ExpectReport(reports[0], 1, mistake);
  }
}

TEST_F(PipelineFile, AnInputWithoutTheNameThatAStageWantsGetsAHint) {
  const std::string yaml = "{sources: {door: a.png}, stages: [{type: draw, sources: [door]}]}";
  EXPECT_ERROR(Pipeline::FromText(yaml, {.inputs = {"a.png"}}), Config, "write -i door=a.png");
  EXPECT_ERROR(Pipeline::FromText(yaml, {.inputs = {"a.png", "a.png"}}), Config, "write -i door=URI");
  EXPECT_ERROR(Pipeline::FromText(yaml, {.inputs = {"rtsp://me:secret@camera.invalid/main"}}), Config,
               ":***@camera.invalid/main");
  EXPECT_EQ(Mistakes("{sources: [a.png], stages: [{type: draw, sources: [door]}]}"),
            Texts{"p.yaml:1:51: unknown source 'door'; expected one of: a"});
}

TEST_F(PipelineFile, ATensorThatDoesNotFitTheModelIsFoundBeforeTheRun) {
  EXPECT_ERROR(Pipeline::FromText("stages: [{type: preprocess, size: [64, 32]}, {type: infer, model: pets.yaml}]"),
               Config, "takes float32[3,32,32], but the stage before gives float32[3,32,64]");
}

TEST_F(PipelineFile, StagesAreNamedAfterTheirTypes) {
  Pipeline pipeline =
      Pipeline::FromText("stages: [{type: draw}, {type: draw, name: draw_2}, {type: draw}]", {.inputs = {"a.png"}});
  Texts names;
  for (const StageSummary& stage : pipeline.Run().stages) names.push_back(stage.name);
  EXPECT_EQ(names, (Texts{"decode", "draw", "draw_2", "draw_3"}));
  EXPECT_ERROR(pipeline.Run(), InvalidArgument, "only once");
}

TEST_F(PipelineFile, SourcesAreNamedAfterTheirFiles) {
  // A video that cannot be read is still listed in the summary.
  for (const char* name : {"x/cam.mp4", "x/cam.avi", "x/door.mp4", "x/door_2.mp4", "y/1/door.mp4", "z/1/door.mp4",
                           "z/.hidden.mp4", "z/hall.MP4", "z/notes.txt", "odd[1]/gate.mp4"}) {
    scratch_.Write(name, "");
  }
  scratch_.WritePicture("z/1.png");
  scratch_.WritePicture("z/2.png");
  const std::vector<std::pair<Texts, std::multiset<std::string>>> cases{
      {{"x/door.mp4", "front=y/1/door.mp4"}, {"door", "front"}},
      {{"x/door.mp4", "y/1/door.mp4"}, {"x/door", "1/door"}},
      {{"*/1/door.mp4", "x/cam.mp4"}, {"y/1/door", "z/1/door", "cam"}},
      {{"x/cam.*"}, {"cam.avi", "cam.mp4"}},
      {{"x/cam.mp4", "./x/cam.mp4", "x/cam.mp4"}, {"cam", "cam_2", "cam_3"}},
      {{"x/door.mp4", "x/door.mp4", "x/door_2.mp4"}, {"door", "door_2", "door_3"}},
      {{"z"}, {"hall", "z"}},
      {{"z/*.png"}, {"z"}},
      {{"site=z/"}, {"site/hall", "site"}},
      {{"odd[1]"}, {"gate"}}};
  for (const auto& [inputs, expected] : cases) {
    std::multiset<std::string> names;
    const Summary summary = Pipeline::FromText("stages: []", {.inputs = inputs}).Run();
    for (const SourceSummary& source : summary.sources) names.insert(source.name);
    EXPECT_EQ(names, expected) << testing::PrintToString(inputs);
  }
  EXPECT_ERROR(Pipeline::FromText("stages: []", {.inputs = {"door=a.png", "x/door.mp4"}}), Config,
               "duplicate source name 'door'");
}

TEST_F(PipelineFile, AFolderBesideTheFileGivesItsImagesInNaturalOrder) {
  for (const char* name : {"site/shots/10.png", "site/shots/9.jpg"}) scratch_.WritePicture(name);
  scratch_.Write("site/shots/2.png", "not a picture");
  scratch_.Write("site/p.yaml", "{sources: {shots: shots}, stages: []}");
  Pipeline pipeline = Pipeline::FromFile("site/p.yaml");
  Texts seen;
  pipeline.OnResult([&](const Result& result) { seen.push_back(result.file + (result.error ? " failed" : "")); });
  EXPECT_TRUE(pipeline.Run().failed);
  EXPECT_EQ(seen, (Texts{"site/shots/2.png failed", "site/shots/9.jpg", "site/shots/10.png"}));
}

TEST_F(PipelineFile, InputAndSourcesChooseWhatAStageGets) {
  Pipeline pipeline = Pipeline::FromText(R"(
    sources: {door: a.png, hall: a.png}
    stages:
    - {type: op, op: crop, width: 8, height: 4, name: part, sources: [door]}
    - {type: op, op: resize, width: 2, height: 2, name: tiny}
    - {type: draw, input: [part, tiny]})");
  std::set<std::pair<std::string, int>> widths;
  pipeline.OnResult([&](const Result& result) {
    EXPECT_EQ(result.size, (Size{16, 16}));
    widths.emplace(result.source, result.picture.Desc().size.width);
  });
  pipeline.Run();
  EXPECT_EQ(widths, (decltype(widths){{"door", 8}, {"hall", 16}}));
}

}  // namespace
}  // namespace MxBase
