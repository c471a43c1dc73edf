#include "MxBase/Analytics/Tiles.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace MxBase {
namespace {

constexpr Size kPicture{1000, 600};

std::vector<Box> ViewsOf(Size grid, double overlap) {
  std::vector<Box> views = TilesOf(kPicture, grid, overlap);
  views.insert(views.begin(), BoxAround(kPicture));
  return views;
}

// A detector that sees every part of every object in a tile, and in the whole picture only the large ones.
std::vector<Findings> Detect(const std::vector<Box>& views, const std::vector<Box>& boxes, std::mt19937& random) {
  std::vector<Findings> found(views.size());
  for (size_t view = 0; view < views.size(); ++view) {
    for (const Box& box : boxes) {
      const Box part = Intersection(box, views[view]);
      if (part.Area() > (view == 0 ? 40000.0F : 0.0F))
        found[view].objects.push_back({.box = part, .score = std::uniform_real_distribution(0.3F, 1.0F)(random)});
    }
  }
  return found;
}

TEST(Tiles, CoverThePictureAndAreNoLargerThanAsked) {
  std::mt19937 random(7);
  const auto between = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
  for (int round = 0; round < 2000; ++round) {
    const Size picture{between(1, 4000), 1};
    const Size tile{between(100, 700), 1};
    const double overlap = between(5, 50) / 100.0;
    float covered = 0;
    for (const Box& box : TilesOf(picture, GridFor(picture, tile, overlap), overlap)) {
      ASSERT_LE(box.x0, std::max(0.0, covered - overlap * box.Width() + 2));
      ASSERT_LE(box.Width(), tile.width) << picture.width << " " << overlap;
      covered = box.x1;
    }
    ASSERT_EQ(covered, picture.width);
  }
}

TEST(Tiles, EachObjectComesOutOnceAndWhole) {
  std::mt19937 random(7);
  const auto between = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
  for (int round = 0; round < 500; ++round) {
    std::vector<Box> boxes;
    for (int attempt = 0; attempt < 30; ++attempt) {
      const int most = attempt % 5 == 0 ? 500 : 80;
      const Size size{between(8, most), between(8, most)};
      const auto x = static_cast<float>(between(0, kPicture.width - size.width));
      const auto y = static_cast<float>(between(0, kPicture.height - size.height));
      const Box box{x, y, x + static_cast<float>(size.width), y + static_cast<float>(size.height)};
      if (std::ranges::all_of(boxes, [&](const Box& other) { return Intersection(box, other).Area() == 0; }))
        boxes.push_back(box);
    }
    const std::vector<Box> views = ViewsOf({between(2, 6), between(1, 4)}, between(5, 50) / 100.0);
    const std::vector<Object> objects = JoinViews(views, Detect(views, boxes, random), false);
    ASSERT_EQ(objects.size(), boxes.size()) << round;
    for (const Box& box : boxes) ASSERT_EQ(std::ranges::count(objects, box, &Object::box), 1) << round;
    ASSERT_TRUE(std::ranges::is_sorted(objects, std::greater(), &Object::score));
  }
}

TEST(Tiles, WhatOneViewTellsApartStaysApart) {
  std::mt19937 random(7);
  const std::vector<Box> views = ViewsOf({2, 1}, 0.2);
  EXPECT_EQ(JoinViews(views, Detect(views, {{400, 0, 600, 100}, {410, 10, 610, 110}}, random), false).size(), 2U);
}

TEST(Tiles, ClassesAreJoinedOnlyOnRequest) {
  std::mt19937 random(7);
  const std::vector<Box> views = ViewsOf({2, 1}, 0.2);
  std::vector<Findings> found = Detect(views, {{480, 0, 520, 100}}, random);
  found[2].objects[0].classId = 1;
  EXPECT_EQ(JoinViews(views, found, false).size(), 2U);
  EXPECT_EQ(JoinViews(views, found, true).size(), 1U);
}

TEST(Tiles, ASliverThatTheNextTileDeniesIsDropped) {
  const std::vector<Box> views = ViewsOf({2, 1}, 0.2);
  std::vector<Findings> found(views.size());
  found[1].objects.push_back({.box = {views[1].x1 - 20, 100, views[1].x1, 200}, .score = 0.9F});
  EXPECT_TRUE(JoinViews(views, found, false).empty());
}

}  // namespace
}  // namespace MxBase
