#include <gmock/gmock.h>

#include <future>

#include "MxBase/Media/ReadImage.h"
#include "MxBase/Model/Model.h"
#include "MxBase/Model/SharedModel.h"
#include "MxBase/Runtime/DeviceState.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

// OpenVINO's IR for a network that gives back its one pixel, so that each color's score is its brightness.
constexpr const char* kNetwork = R"(<net name="pixel" version="11"><layers>
<layer id="0" name="in" type="Parameter" version="opset1"><data shape="?,3,1,1" element_type="f32"/>
<output><port id="0" precision="FP32" names="in"><dim>-1</dim><dim>3</dim><dim>1</dim><dim>1</dim></port></output></layer>
<layer id="1" name="relu" type="ReLU" version="opset1">
<input><port id="0"><dim>-1</dim><dim>3</dim><dim>1</dim><dim>1</dim></port></input>
<output><port id="1" precision="FP32" names="out"><dim>-1</dim><dim>3</dim><dim>1</dim><dim>1</dim></port></output></layer>
<layer id="2" name="out" type="Result" version="opset1">
<input><port id="0"><dim>-1</dim><dim>3</dim><dim>1</dim><dim>1</dim></port></input></layer></layers><edges>
<edge from-layer="0" from-port="0" to-layer="1" to-port="0"/><edge from-layer="1" from-port="1" to-layer="2" to-port="0"/>
</edges></net>)";

class ModelApi : public testing::Test {
 protected:
  ModelApi() {
    scratch_.Write("pixel.xml", kNetwork);
    scratch_.Write("pixel.yaml",
                   "weights: {file: pixel.xml}\npreprocess: {size: [1, 1], fit: stretch, divide_by: 255}\n"
                   "decoder: classify\nlabels: [red, green, blue]\nbatch: 2\n");
    scratch_.Write("flag.ppm", "P6 3 1 255\n" + std::string("\xFF\0\0\0\xFF\0\0\0\xFF", 9));
    flag_ = ReadImage("flag.ppm");
  }

  static std::string Best(const Findings& findings) {
    return findings.attributes.classes.empty() ? "" : findings.attributes.classes.at("pixel").at(0).label;
  }

  Scratch scratch_;
  Image flag_;
};

TEST_F(ModelApi, RunsOnAPictureWithItsOptions) {
  const Model model = Model::Load("pixel.yaml");
  EXPECT_EQ(model.Name(), "pixel");
  EXPECT_THAT(model.Labels(), testing::ElementsAre("red", "green", "blue"));
  EXPECT_EQ(Best(model.Run(flag_)), "green");
  EXPECT_EQ(Best(model.Run(flag_.Crop({2, 0, 1, 1}))), "blue");
  EXPECT_EQ(Best(Model::Load("pixel.xml", {{"classes", "red"}}).Run(flag_)), "red");
}

TEST_F(ModelApi, GivesEachPartItsResultOnManyThreads) {
  const Model model = Model::Load("pixel.yaml");
  EXPECT_TRUE(model.Run(flag_, {}).empty());
  const auto work = [&] {
    const std::vector<Box> parts{{2, 0, 3, 1}, {7, 0, 9, 1}, {-5, -5, 1, 5}, {0, NAN, 1, 1}, {1, 0, 2, 1}};
    for (int round = 0; round < 20; ++round) {
      std::vector<std::string> labels;
      std::ranges::transform(model.Run(flag_, parts), std::back_inserter(labels), &Best);
      EXPECT_THAT(labels, testing::ElementsAre("blue", "", "red", "", "green"));
    }
  };
  std::array<std::future<void>, 6> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
}

TEST_F(ModelApi, GivesRawOutputsForADecoderOfOnesOwn) {
  const Model model = Model::Load("pixel.yaml", {{"precision", "fp32"}});
  const Tensor output = model.Infer(model.Preprocess(flag_)).at(0);
  ASSERT_EQ(output.Desc().ElementCount(), 3);
  EXPECT_THAT(std::vector(output.Data<float>(), output.Data<float>() + 3), testing::ElementsAre(0, 1, 0));
}

TEST_F(ModelApi, OnASeparateCardItTakesPicturesOfTheHost) {
  const Image flag = ReadImage("flag.ppm", Device::Open("cpu"));
  if (!flag.Planes()[0].GetDevice().State().SharesHostMemory()) GTEST_SKIP() << "every device is a separate card";
  const Model model = Model::Load("pixel.yaml", {}, Device::Open("cpu", {.checking = true}));
  EXPECT_EQ(Best(model.Run(flag)), "green");
  EXPECT_EQ(Best(model.Run(flag, std::array{Box{2, 0, 3, 1}}).at(0)), "blue");
}

TEST_F(ModelApi, AGpuNeedsTheCudaProvider) {
  const char* library = std::getenv("MXBASE_ONNXRUNTIME");
  if (library == nullptr || exists(std::filesystem::path(library).replace_filename("libonnxruntime_providers_cuda.so")))
    GTEST_SKIP() << "needs the CPU build of ONNX Runtime";
  // The library is looked at before the file or the device.
  EXPECT_ERROR(ReadNetwork("onnxruntime", {.weights = "absent.onnx", .gpu = Device::Current()}), Unsupported,
               "no CUDA provider; install its GPU build");
}

TEST_F(ModelApi, NamesWhatIsWrong) {
  EXPECT_ERROR(Model::Load("absent.onnx"), NotFound, "'absent.onnx' does not exist");
  EXPECT_ERROR(Model::Load("pixel.yaml", {{"topk", 2}}), InvalidArgument, "top_k");
  EXPECT_ERROR(Model::Load("pixel.yaml", {{"classes", "gren"}}), NotFound, "green");
  const Model model = Model::Load("pixel.yaml");
  EXPECT_ERROR(model.Run(Image()), InvalidArgument, "empty picture");
  EXPECT_ERROR(model.Infer(flag_.Planes()[0]), InvalidArgument, "takes float32[3,1,1], not uint8[1,3,3]");
}

TEST_F(ModelApi, AllWhoNameOneModelShareItsSlots) {
  ModelLibrary library{ModelFolders({"."})};
  std::set<const ModelSlots*> slots;
  for (const char* name : {"pixel", "pixel.yaml", "./pixel.xml"}) {
    const std::shared_ptr<SharedModel> model = library.Get(library.Card(name, ""), "openvino");
    model->Load({});
    slots.insert(&model->Slots("fp32", Device::Current(), {}));
  }
  EXPECT_EQ(slots.size(), 1U);
}

}  // namespace
}  // namespace MxBase
