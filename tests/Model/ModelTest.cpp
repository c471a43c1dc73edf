#include <atomic>
#include <future>
#include <thread>

#include "MxBase/Model/Cards/ModelFolders.h"
#include "MxBase/Model/ModelSlots.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using Texts = std::vector<std::string>;

class Cards : public testing::Test {
 protected:
  // A good card, with one piece of its text replaced.
  ModelCard Read(std::string_view from = "", std::string_view to = "") const {
    std::string text = "weights: {file: pets.onnx}\npreprocess: {size: [64, 32]}\ndecoder: yolox\nlabels: [cat, dog]\n";
    scratch_.Write("cards/pets.yaml", text.replace(text.find(from), from.size(), to));
    return ModelCard::Read("cards/pets.yaml");
  }

  Scratch scratch_;
};

TEST_F(Cards, BothShippedCardsNumberTheClassesAlike) {
  const ModelCard yolox = ModelCard::Read(MXBASE_SOURCE_DIR "/models/yolox-nano.yaml");
  const ModelCard detr = ModelCard::Read(MXBASE_SOURCE_DIR "/models/detr-resnet-50.yaml");
  EXPECT_EQ(yolox.decoder.labels, detr.decoder.labels);
  const std::vector<int>& unused = detr.decoder.unusedClasses;
  EXPECT_EQ(unused.size(), 11U);
  // COCO's own category numbers.
  for (const auto& [category, label] :
       {std::pair(1, "person"), {13, "stop sign"}, {44, "bottle"}, {90, "toothbrush"}}) {
    EXPECT_EQ(detr.decoder.labels.at(category - (std::ranges::lower_bound(unused, category) - unused.begin())), label);
  }
}

TEST_F(Cards, ALabelFileMayComeFromAnyEditor) {
  for (const char* text : {"cat\nhot dog",
                           "\xEF\xBB\xBF"
                           "cat\r\nhot dog\r\n\r\n",
                           " cat\rhot dog \r"}) {
    scratch_.Write("cards/labels.txt", text);
    EXPECT_EQ(Read("[cat, dog]", "labels.txt").decoder.labels, (Texts{"cat", "hot dog"}));
  }
}

TEST_F(Cards, AMistakeHasItsPlace) {
  scratch_.Write("cards/empty.txt", "\n");
  scratch_.Write("cards/latin1.txt", "caf\xE9\n");
  struct Case {
    const char* from;
    const char* to;
    const char* says;
  };
  for (const Case& wrong : {Case{"decoder", "decodr", "pets.yaml:3:1: unknown card key 'decodr'"},
                            {"decoder", "decodr", "needs the key 'decoder'"},
                            {"[64, 32]", "[64]", "pets.yaml:2:20: 'size' must be a list of 2"},
                            {"32]", "32], mean: [1, 2]", "pets.yaml:2:13: "},
                            {"onnx", "onnx, sha256: abc", "pets.yaml:1:36: 'sha256' must be 64"},
                            {"onnx", "onnx, url: x", "a card with a 'url' needs it"},
                            {"[cat, dog]", "absent.txt", "pets.yaml:4:9: cannot read 'cards/absent.txt'"},
                            {"[cat, dog]", "empty.txt", "holds no labels"},
                            {"[cat, dog]", "latin1.txt", "is not UTF-8"},
                            {"dog]", "dog]\nunused_classes: [3]", "past the last of the 3 classes"}}) {
    EXPECT_ERROR(Read(wrong.from, wrong.to), Config, wrong.says) << wrong.to;
  }
}

TEST_F(Cards, AreFoundByNameByPathOrByTheirWeights) {
  Read();
  scratch_.Write("cards/pets.onnx", "");
  scratch_.Write("cards/bare.onnx", "");
  EXPECT_EQ(ModelFolders({"cards"}).Find("pets", "elsewhere"), "cards/pets.yaml");
  EXPECT_EQ(ModelFolders().Find("pets.yaml", "cards"), "cards/pets.yaml");
  EXPECT_EQ(ModelFolders().Find("pets.onnx", "cards"), "cards/pets.yaml");
  EXPECT_ERROR(ModelFolders().ReadCard("bare.onnx", "cards"), Model, "cards/bare.onnx");
}

TEST_F(Cards, WeightsBesideTheCardComeFirstAndMustMatchTheChecksum) {
  const ModelCard card = Read("onnx", "onnx, sha256: BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD");
  const ModelFolders folders({"store"});
  EXPECT_ERROR(folders.FindWeights(card), NotFound, "the card has no url");
  scratch_.Write("store/pets.onnx", "abc");
  EXPECT_EQ(folders.FindWeights(card).value_or(""), "store/pets.onnx");
  scratch_.Write("cards/pets.onnx", "abd");
  EXPECT_ERROR(folders.FindWeights(card), Model, "'cards/pets.onnx' has the SHA-256");
}

struct IdleKernel final : Kernel {
  void Run(const Command& /*command*/) const override {}
};

TEST(ModelSlots, GrowOnDemandOnAnotherThreadUpToTheLimit) {
  std::vector<std::thread::id> compiledOn;
  std::vector<int> woken;
  {
    ModelSlots slots(
        [&] {
          compiledOn.push_back(std::this_thread::get_id());
          return std::make_shared<IdleKernel>();
        },
        2);
    for (int i = 0; i < 3; ++i) slots.Lease();
    EXPECT_EQ(compiledOn.size(), 1U);
    auto first = slots.Lease();
    auto second = slots.Lease();
    EXPECT_NE(first, second);
    EXPECT_EQ(slots.TryLease(), nullptr);

    for (const int waiter : {1, 2}) slots.WhenFree([&woken, waiter] { woken.push_back(waiter); });
    EXPECT_TRUE(woken.empty());
    first.reset();
    EXPECT_EQ(woken, std::vector{1});
    slots.WhenFree([&] { woken.push_back(3); });
  }
  EXPECT_EQ(woken, (std::vector{1, 3, 2}));
  ASSERT_EQ(compiledOn.size(), 2U);
  EXPECT_NE(compiledOn[1], std::this_thread::get_id());
}

TEST(ModelSlots, OnlyTheFirstCopyMustCompile) {
  std::atomic<int> calls = 0;
  const auto compileOnce = [&] {
    if (++calls > 1) throw Error(ErrorCode::OutOfMemory, "no room");
    return std::make_shared<IdleKernel>();
  };
  {
    ModelSlots slots(compileOnce, 4);
    auto only = slots.TryLease();
    bool woken = false;
    slots.WhenFree([&] { woken = true; });
    only.reset();
    EXPECT_TRUE(woken);
    EXPECT_NE(slots.TryLease(), nullptr);
  }
  EXPECT_EQ(calls.load(), 2);
  EXPECT_ERROR(ModelSlots(compileOnce, 4), OutOfMemory, "no room");
}

TEST(ModelSlots, AFailureInTheBackgroundReachesWhoeverWaits) {
  const auto fail = []() -> std::shared_ptr<const Kernel> { throw Error(ErrorCode::OutOfMemory, "no room"); };
  std::promise<void> woken;
  ModelSlots slots(fail, 4, {.busy = true, .inBackground = true});
  slots.WhenFree([&] { woken.set_value(); });
  woken.get_future().wait();
  EXPECT_ERROR(slots.TryLease(), OutOfMemory, "no room");
}

TEST(ModelSlots, ALargeModelGetsFewerAndWiderSlots) {
  const auto budget = [](int cores, size_t megabytes) {
    const SlotBudget given = BudgetSlots(cores, megabytes << 20U);
    return std::pair(given.slots, given.threadsEach);
  };
  EXPECT_EQ(budget(1, 0), std::pair(1, 1));
  EXPECT_EQ(budget(64, 4), std::pair(64, 1));
  EXPECT_EQ(budget(16, 250), std::pair(4, 4));
  EXPECT_EQ(budget(16, 5000), std::pair(1, 16));
}

}  // namespace
}  // namespace MxBase
