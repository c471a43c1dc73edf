#include "tests/Ops/Cases/Cases.h"

namespace MxBase {
namespace {

using enum DataType;

void AddBesideOpenCv(Size size, DataType type, std::vector<OpCase>& cases) {
  const TensorDesc plane{{size.height, size.width}, type};
  const TensorDesc picture{{size.height, size.width, 3}, type};
  cases.push_back({"split", {}, {picture}, OPENCV(cv::split(in[0], out))});
  cases.push_back({"merge", {}, {plane, plane, plane}, OPENCV(cv::merge(in, out[0]))});
  cases.push_back({"concat", {}, {picture, picture}, OPENCV(cv::vconcat(in, out[0]))});
  cases.push_back({"concat", {{"axis", 1}}, {picture, picture}, OPENCV(cv::hconcat(in, out[0]))});
  cases.push_back({"tile", {{"repeats", {2, 2}}}, {plane}, OPENCV(cv::repeat(in[0], 2, 2, out[0]))});
  cases.push_back({"transpose", {{"order", {1, 0}}}, {plane}, OPENCV(cv::transpose(in[0], out[0]))});
  cases.push_back({"transpose", {{"order", {1, 0, 2}}}, {picture}, OPENCV(cv::transpose(in[0], out[0]))});
  cases.push_back({
    "transpose", {}, {picture},
        OPENCV(out[0].create(3 * size.height, size.width, in[0].depth()); std::array<cv::Mat, 3> planes;
               for (int c = 0; c < 3; ++c) planes[c] = out[0].rowRange(c * size.height, (c + 1) * size.height);
               cv::split(in[0], planes.data()))
  });
}

void AddOtherShapes(int64_t rows, int64_t columns, DataType type, std::vector<OpCase>& cases) {
  for (const int64_t channels : {2, 4, 5}) {
    const TensorDesc picture{{rows, columns, channels}, type};
    cases.push_back({"split", {}, {picture}});
    cases.push_back({"merge", {}, std::vector<TensorDesc>(channels, {{rows, columns, 1}, type})});
    cases.push_back({"transpose", {}, {picture}});
    cases.push_back({"transpose", {{"order", {1, 0, 2}}}, {picture}});
    cases.push_back({"transpose", {{"order", {1, 2, 0}}}, {{{channels, rows, columns}, type}}});
  }
  const TensorDesc picture{{rows, columns, 3}, type};
  cases.push_back({"split", {{"axis", 1}, {"sizes", {1, 0, static_cast<double>(columns - 1)}}}, {picture}});
  cases.push_back({"merge", {}, {picture, {{rows, columns}, type}}});
  cases.push_back({"concat", {{"axis", -1}}, {{{rows, 1}, type}, {{rows, 1}, type}}});
  cases.push_back({"tile", {{"repeats", {1, 2, 2}}}, {picture}});
  cases.push_back({"tile", {{"repeats", 2}}, {picture}});
  for (const Value& order : {Value{0, 1, 2, 3}, Value{0, 3, 1, 2}, Value{3, 2, 1, 0}, Value{2, 0, 3, 1}}) {
    cases.push_back({"transpose", {{"order", order}}, {{{2, rows, columns, 3}, type}}});
  }
}

}  // namespace

void AddLayoutCases(Size size, std::vector<OpCase>& cases) {
  for (const DataType type : {UInt8, Float16, Float32}) AddBesideOpenCv(size, type, cases);
  for (const DataType type : {UInt8, Float16, Float32, Int64}) AddOtherShapes(size.height, size.width, type, cases);
}

}  // namespace MxBase
