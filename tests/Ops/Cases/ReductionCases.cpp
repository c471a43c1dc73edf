#include "MxBase/Runtime/Elements.h"
#include "tests/Ops/Cases/Cases.h"

namespace MxBase {
namespace {

using enum DataType;
using Peer = decltype(OpCase::openCv);

// Ties of every kind, and lines that hold nothing but NaN.
void AddTies(const std::vector<Tensor>& inputs, std::mt19937& random) {
  constexpr std::array<double, 8> kValues{NAN, NAN, NAN, INFINITY, -INFINITY, 0, -0.0, 3};
  WithElementType(inputs[0].Type(), [&]<typename T>(T) {
    for (T& element : std::span(inputs[0].Data<T>(), inputs[0].Desc().ElementCount())) {
      if (random() % 4 != 0) element = SaturateTo<T>(kValues[random() % kValues.size()]);
    }
  });
}

#ifdef MXBASE_WITH_OPENCV
cv::Mat Floats(const cv::Mat& in) {
  static cv::Mat floats;
  if (in.depth() != CV_16F) return in;
  in.convertTo(floats, CV_32F);
  return floats;
}

void Keep(std::vector<double> values, cv::Mat& out) {
  cv::Mat(1, static_cast<int>(values.size()), CV_64F, values.data()).copyTo(out);
}

void MinMax(const cv::Mat& in, std::vector<cv::Mat>& out) {
  double min = 0;
  double max = 0;
  cv::Point minAt;
  cv::Point maxAt;
  cv::minMaxLoc(Floats(in), &min, &max, &minAt, &maxAt);
  Keep({min, max}, out[0]);
  cv::Mat(cv::Vec4i(minAt.y, minAt.x, maxAt.y, maxAt.x)).copyTo(out[1]);
}

void Softmax(const cv::Mat& in, cv::Mat& out) {
  out.create(in.size(), in.type());
  for (int y = 0; y < in.rows; ++y) {
    cv::Mat row = out.row(y);
    double max = 0;
    cv::minMaxIdx(in.row(y), nullptr, &max);
    in.row(y).convertTo(row, -1, 1, -max);
    cv::exp(row, row);
    row *= 1 / cv::sum(row)[0];
  }
}
#endif

void AddBesideOpenCv(Size size, DataType type, std::vector<OpCase>& cases) {
  const TensorDesc plane{{size.height, size.width}, type};
  const TensorDesc picture{{size.height, size.width, 3}, type};
  const double rounding = type == UInt8 ? 0 : 1e-4;
  const auto widened = [&](const Peer& peer, DataType out) {
    return type == Float16 ? ThroughFloats(peer, out) : peer;
  };

  cases.push_back({"sum", {}, {plane}, OPENCV(Keep({cv::sum(Floats(in[0]))[0]}, out[0])), rounding, rounding});
  cases.push_back({
    "sum", {{"per_channel", true}}, {picture},
        OPENCV(const cv::Scalar sum = cv::sum(Floats(in[0])); Keep({sum[0], sum[1], sum[2]}, out[0])), rounding,
        rounding
  });
  cases.push_back(
      {"abs_sum", {}, {picture}, OPENCV(Keep({cv::norm(Floats(in[0]), cv::NORM_L1)}, out[0])), rounding, rounding});
  cases.push_back({"square_sum",
                   {},
                   {picture},
                   OPENCV(Keep({cv::norm(Floats(in[0]), cv::NORM_L2SQR)}, out[0])),
                   rounding,
                   rounding});
  cases.push_back({"min_max", {}, {plane}, OPENCV(MinMax(in[0], out))});

  // In the order of OpenCV's constants.
  const std::array functions{"sum", "mean", "max", "min"};
  for (const int axis : {0, 1}) {
    for (int function = 0; function < std::ssize(functions); ++function) {
      const bool adds = function < 2;
      cases.push_back(
          {"reduce",
           {{"function", functions[function]}, {"axis", axis}},
           {function == 1 ? picture : plane},
           widened(OPENCV(cv::reduce(in[0], out[0], axis, function, adds ? CV_32F : -1)), adds ? Float32 : type),
           adds ? 1e-4 : 0,
           adds ? 1e-4 : 0});
    }
    cases.push_back(
        {"argmax", {{"axis", axis}}, {plane}, widened(OPENCV(cv::reduceArgMax(in[0], out[0], axis)), Int32)});
  }
  cases.push_back(
      {"reduce",
       {{"function", "max"}},
       {picture},
       widened(OPENCV(cv::reduce(in[0].reshape(1, static_cast<int>(in[0].total())), out[0], 1, cv::REDUCE_MAX)),
               type)});
  if (type != UInt8) {
    const double step = type == Float16 ? 1e-3 : 1e-6;
    cases.push_back({"softmax", {}, {plane}, widened(OPENCV(Softmax(in[0], out[0])), type), step, step});
  }
  cases.push_back({"sort", {}, {plane}, widened(OPENCV(cv::sort(in[0], out[0], cv::SORT_EVERY_ROW)), type)});
  // OpenCV leaves equal elements in any order, so it judges only by the values of sort.
  cases.push_back({"sort_indices",
                   {},
                   {plane},
                   widened(OPENCV(cv::sortIdx(in[0], out[0], cv::SORT_EVERY_ROW)), Int32),
                   0,
                   static_cast<double>(size.width)});
}

void AddAlongEveryAxis(const TensorDesc& input, std::vector<OpCase>& cases) {
  const double rounding = input.type == UInt8 ? 0 : 1e-4;
  for (const char* op : {"sum", "abs_sum", "square_sum"})
    cases.push_back({op, {{"per_channel", true}}, {input}, nullptr, rounding});
  cases.push_back({"min_max", {}, {input}, nullptr, 0, 0, &AddTies});
  for (int axis = 0; axis < static_cast<int>(input.shape.Rank()); ++axis) {
    const Params along{{"axis", axis}};
    const Params ordered{{"axis", axis}, {"descending", axis == 1}};
    cases.push_back({"reduce", {{"function", "mean"}, {"axis", axis}, {"keep_axis", true}}, {input}, nullptr, 1e-4});
    for (const char* function : {"min", "max"}) {
      cases.push_back({"reduce", {{"function", function}, {"axis", axis}}, {input}, nullptr, 0, 0, &AddTies});
    }
    cases.push_back({"argmax", along, {input}, nullptr, 0, 0, &AddTies});
    cases.push_back({"sort", ordered, {input}, nullptr, 0, 0, &AddTies});
    cases.push_back({"sort_indices", ordered, {input}, nullptr, 0, 0, &AddTies});
    if (input.type == UInt8) continue;
    const double step = input.type == Float16 ? 1e-3 : 1e-6;
    cases.push_back({"softmax", along, {input}, nullptr, step});
    cases.push_back({"softmax", along, {input}, nullptr, step, 0, &AddTies});
  }
}

}  // namespace

void AddReductionCases(Size size, std::vector<OpCase>& cases) {
  for (const DataType type : {UInt8, Float16, Float32}) {
    AddBesideOpenCv(size, type, cases);
    AddAlongEveryAxis({{size.height, size.width, 3}, type}, cases);
  }
  // Longer than the kernels' blocks, either way.
  const int64_t pixels = size.width * size.height;
  AddAlongEveryAxis({{2 * pixels, 2}, Float32}, cases);
  AddAlongEveryAxis({{2, 2 * pixels}, Float32}, cases);
  AddAlongEveryAxis({{size.width, 33}, Float32}, cases);
}

}  // namespace MxBase
