#include "tests/Ops/Cases/Cases.h"

#ifdef MXBASE_WITH_OPENCV
#include <opencv2/imgproc.hpp>
#endif

namespace MxBase {

void AddImageCases(Size size, std::vector<OpCase>& cases) {
  const Size half{size.width / 2 + 1, size.height / 2 + 1};
  cases.push_back({"resize",
                   {{"width", half.width}, {"height", half.height}},
                   {{{size.height, size.width, 3}}},
                   OPENCV(cv::resize(in[0], out[0], {half.width, half.height})),
                   1,
                   1});
}

}  // namespace MxBase
