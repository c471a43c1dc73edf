#include "MxBase/PostProcess/Decoder.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/Core/ExpectError.h"

namespace MxBase {
namespace {

// One batch of `count` rows, which are zero unless given.
Tensor Rows(int64_t count, const std::vector<std::pair<int64_t, std::vector<float>>>& rows) {
  const int64_t length = std::ssize(rows[0].second);
  Tensor tensor({{1, count, length}, DataType::Float32}, Device::Current(),
                {.memory = MemoryKind::Host, .zeroed = true});
  for (const auto& [index, values] : rows) std::ranges::copy(values, tensor.Data<float>() + index * length);
  return tensor;
}

void ExpectDecoded(std::string_view name, const std::vector<Tensor>& outputs, const DecodeOptions& options,
                   const std::vector<Detection>& expected) {
  const std::vector<Detection> found = FindDecoder(name).decode(outputs, options);
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_EQ(found[i].classId, expected[i].classId);
    EXPECT_NEAR(found[i].score, expected[i].score, 1e-5);
    for (const auto side : {&Box::x0, &Box::y0, &Box::x1, &Box::y1}) {
      EXPECT_NEAR(found[i].box.*side, expected[i].box.*side, 1e-3);
    }
  }
}

TEST(Yolox, ReadsEachGridOfAnInputThatIsNotSquare) {
  // At 64x32 the grids are 8x4, 4x2 and 2x1.
  const std::vector outputs{Rows(42, {{10, {0.5, 0.25, std::log(2.0F), 0, 1, 0.125, 0.75}},
                                      {32 + 7, {0, 0, 0, 0, 0.5, 0.5, 0.25}},
                                      {40 + 1, {0.5, 0.5, 0, 0, 0.75, 0.5, 0.25}}})};
  const Detection fine{{12, 6, 28, 14}, 0.75, 1};
  const Detection middle{{40, 8, 56, 24}, 0.25, 0};
  const Detection coarse{{32, 0, 64, 32}, 0.375, 0};
  ExpectDecoded("yolox", outputs, {{64, 32}, 0.25, {0, 1}}, {fine, middle, coarse});
  ExpectDecoded("yolox", outputs, {{64, 32}, 0.26F, {0, 1}}, {fine, coarse});
  // A box whose best class is left out does not come back as its second best.
  ExpectDecoded("yolox", outputs, {{64, 32}, 0.1F, {-1, 1}}, {fine});
}

TEST(Detr, ScoresAgainstNoObjectAndSkipsUnusedClasses) {
  const float five = std::log(5.0F);
  // The last two would overflow a softmax that does not subtract first.
  const std::vector outputs{
      Rows(4, {{0, {0, 0, five, 0}}, {1, {9, 0, 0, 0}}, {2, {0, 200, 0, 200}}, {3, {0, 1, 0, 200}}}),
      Rows(4, {{0, {0.5, 0.25, 0.25, 0.5}}, {2, {0.5, 0.5, 1, 1}}})};
  const Detection first{{75, 0, 125, 50}, 0.625, 1};
  ExpectDecoded("detr", outputs, {{200, 100}, 0.1F, {-1, 0, 1}}, {first, {{0, 0, 200, 100}, 0.5, 0}});
  ExpectDecoded("detr", outputs, {{200, 100}, 0.6F, {-1, 0, 1}}, {first});
}

TEST(Decoders, RefuseOutputsThatTheyCannotRead) {
  const auto check = [](std::string_view name, const std::vector<Shape>& shapes, DataType type = DataType::Float32) {
    std::vector<TensorDesc> outputs;
    outputs.reserve(shapes.size());
    for (const Shape& shape : shapes) outputs.push_back({shape, type});
    FindDecoder(name).check(outputs, {{64, 32}, 0, {0, 1}});
  };
  check("yolox", {{1, 42, 7}});
  check("detr", {{1, 9, 3}, {1, 9, 4}});
  EXPECT_ERROR(check("yolox", {{1, 42, 85}}), Model, "for 2 classes at 64x32 the decoder reads float32[1,42,7]");
  EXPECT_ERROR(check("yolox", {{1, 41, 7}}), Model, "it gives float32[1,41,7]");
  EXPECT_ERROR(check("yolox", {{1, 42, 7}}, DataType::UInt8), Model, "it gives uint8[1,42,7]");
  EXPECT_ERROR(check("detr", {{1, 9, 3}, {1, 8, 4}}), Model, "reads float32[1,9,3] and float32[1,9,4]");
  EXPECT_ERROR(check("detr", {}), Model, "the decoder reads");
  EXPECT_ERROR(FindDecoder("yolo"), NotFound, "'yolox'");
}

TEST(SuppressOverlaps, DropsOnlyPastTheThreshold) {
  for (const auto& [iou, left] : {std::pair(0.5F, 2U), {0.49F, 1U}}) {
    std::vector<Detection> halfOverlapping{{{0, 0, 30, 10}, 0.9F}, {{10, 0, 40, 10}, 0.8F}};
    SuppressOverlaps(halfOverlapping, iou);
    EXPECT_EQ(halfOverlapping.size(), left);
  }
}

TEST(SuppressOverlaps, KeepsExactlyTheBoxesThatNoBetterKeptBoxCovers) {
  for (unsigned seed = 0; seed < 44; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<float>(random() % limit); };
    std::vector<Detection> all;
    for (int i = 0; i < 80; ++i) {
      const float x = below(20);
      const float y = below(20);
      all.push_back({{x, y, x + below(30), y + below(30)}, static_cast<float>(i) / 80, static_cast<int>(random() % 3)});
    }
    std::ranges::shuffle(all, random);
    const float iou = static_cast<float>(seed % 11) / 10;
    std::vector<Detection> kept = all;
    SuppressOverlaps(kept, iou);

    EXPECT_TRUE(std::ranges::is_sorted(kept, std::greater(), &Detection::score));
    for (const Detection& candidate : all) {
      const bool covered = std::ranges::any_of(kept, [&](const Detection& other) {
        return other.score > candidate.score && other.classId == candidate.classId &&
               IntersectionOverUnion(other.box, candidate.box) > iou;
      });
      EXPECT_EQ(std::ranges::count(kept, candidate.score, &Detection::score), covered ? 0 : 1);
    }
  }
}

}  // namespace
}  // namespace MxBase
