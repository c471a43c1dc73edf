#include "MxBase/Model/Engines/NetworkOutputs.h"

#include <gtest/gtest.h>

#include "MxBase/Core/Error.h"

namespace MxBase {
namespace {

Shape RoomFor(int64_t valuesOfEach) {
  int64_t found = 0;
  const Trial trial = [&](const Tensor&) { return std::vector{Shape{found++, valuesOfEach}}; };
  return SettleOutputs({{"found", {{-1, valuesOfEach}}}}, {{1, 3, 8, 8}}, true, trial).at(0).desc.shape;
}

TEST(NetworkOutputs, AnOutputOfOpenLengthIsWholeOrRefused) {
  EXPECT_EQ(ShapeWithin({5000, 6}, RoomFor(6)), (Shape{5000, 6}));
  EXPECT_THROW(ShapeWithin({10'001, 6}, RoomFor(6)), Error);
  EXPECT_EQ(RoomFor(160 * 160), (Shape{1000, 160 * 160}));
}

}  // namespace
}  // namespace MxBase
