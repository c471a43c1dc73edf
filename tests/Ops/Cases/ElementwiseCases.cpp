#include "MxBase/Runtime/Elements.h"
#include "tests/Ops/Cases/Cases.h"

#ifdef MXBASE_WITH_OPENCV
#include <opencv2/imgproc.hpp>
#endif

namespace MxBase {
namespace {

using enum DataType;
using Peer = decltype(OpCase::openCv);
using Edit = decltype(OpCase::edit);

// OpenCV's answers for other bases and logarithms are its own.
void MakePositive(const std::vector<Tensor>& inputs, std::mt19937& /*random*/) {
  const size_t size = SizeOf(inputs[0].Type());
  auto* bytes = inputs[0].Data<uint8_t>();
  for (size_t i = size - 1, end = inputs[0].Desc().ByteSize(); i < end; i += size) {
    bytes[i] = size == 1 ? bytes[i] | 1 : bytes[i] & 0x7F;
  }
}

// Often enough that they meet each other.
void AddCorners(const std::vector<Tensor>& inputs, std::mt19937& random) {
  constexpr std::array<double, 14> kCorners{NAN, INFINITY, -INFINITY, 0,   -0.0,  1,    -1,
                                            2,   3,        0.5,       255, 1e-41, 3e38, -100};
  for (const Tensor& input : inputs) {
    WithElementType(input.Type(), [&]<typename T>(T) {
      for (T& element : std::span(input.Data<T>(), input.Desc().ElementCount())) {
        if (random() % 2 == 0) element = SaturateTo<T>(kCorners[random() % kCorners.size()]);
      }
    });
  }
}

struct Family {
  std::vector<OpCase>& cases;
  TensorDesc picture;

  // One step of the type, for results that are not exact.
  double Step() const { return picture.type == UInt8 ? 1 : picture.type == Float16 ? 1e-3 : 1e-6; }
  Peer InFloats(const Peer& peer) const { return picture.type == UInt8 ? ThroughFloats(peer, UInt8) : peer; }

  // Adds the case with its peer, and again with corner values and no peer.
  void Add(const std::string& op, size_t inputs, const Params& attributes, Peer peer, double tolerance = 0,
           double openCvTolerance = 0, const Edit& edit = {}) const {
    if (picture.type == Float16) peer = ThroughFloats(peer, op == "compare" ? UInt8 : Float16);
    const std::vector<TensorDesc> descs(inputs, picture);
    if (peer) cases.push_back({op, attributes, descs, peer, tolerance, std::max(tolerance, openCvTolerance), edit});
    cases.push_back({op, attributes, descs, nullptr, tolerance, 0, &AddCorners});
  }

  void AddArithmetic() const {
    Add("add", 2, {}, OPENCV(cv::add(in[0], in[1], out[0])));
    Add("add", 1, {{"value", {1, 20, 200}}}, OPENCV(cv::add(in[0], cv::Scalar(1, 20, 200), out[0])));
    Add("add", 1, {{"value", -7}}, nullptr);
    Add("add", 1, {{"value", {-1.5, 0.5, 300}}}, nullptr);
    Add("subtract", 2, {}, OPENCV(cv::subtract(in[0], in[1], out[0])));
    Add("subtract", 1, {{"value", -7}}, nullptr);
    Add("multiply", 2, {}, OPENCV(cv::multiply(in[0], in[1], out[0])));
    Add("multiply", 1, {{"value", 1.5}}, OPENCV(in[0].convertTo(out[0], -1, 1.5)));
    Add("multiply", 1, {{"value", {0, 2, 3}}}, nullptr);
    Add("divide", 2, {}, OPENCV(cv::divide(in[0], in[1], out[0])), 0, picture.type == UInt8 ? 0 : Step());
    Add("divide", 1, {{"value", {0, 2, 0.3}}}, nullptr);
    Add("absdiff", 2, {}, OPENCV(cv::absdiff(in[0], in[1], out[0])));
    Add("absdiff", 1, {{"value", 2.25}}, nullptr);
    Add("min", 2, {}, OPENCV(cv::min(in[0], in[1], out[0])));
    Add("max", 2, {}, OPENCV(cv::max(in[0], in[1], out[0])));
    Add("max", 1, {{"value", 2}}, OPENCV(cv::max(in[0], 2.0, out[0])));
    Add("abs", 1, {}, OPENCV(cv::absdiff(in[0], cv::Scalar::all(0), out[0])));
    Add("clip", 1, {{"min", 2}, {"max", 200}}, OPENCV(cv::max(in[0], 2.0, out[0]); cv::min(out[0], 200.0, out[0])));
    Add("clip", 1, {{"max", 2.5}}, nullptr);
    // With these weights the products are exact, so fused multiplication changes nothing.
    Add("add_weighted", 2, {{"alpha", 0.25}, {"beta", 0.5}, {"gamma", 3}},
        OPENCV(cv::addWeighted(in[0], 0.25, in[1], 0.5, 3, out[0])), 0, picture.type == UInt8 ? 0 : Step());
    Add("add_weighted", 1, {{"alpha", 0.3}, {"beta", 0.7}, {"value", {1, 2.5, 3}}}, nullptr, Step());
    Add("scale_add", 2, {{"scale", 0.5}}, OPENCV(cv::scaleAdd(in[0], 0.5, in[1], out[0])));
    Add("scale_add", 1, {{"scale", -1}, {"value", 255}}, nullptr);
  }

  void AddPowers() const {
    const double loose = std::max(Step(), 2e-5);
    Add("square", 1, {}, OPENCV(cv::multiply(in[0], in[0], out[0])));
    Add("sqrt", 1, {}, InFloats(OPENCV(cv::sqrt(in[0], out[0]))), 0, 0, &MakePositive);
    Add("exp", 1, {}, picture.type == UInt8 ? nullptr : Peer(OPENCV(cv::exp(in[0], out[0]))), Step());
    Add("log", 1, {}, InFloats(OPENCV(cv::log(in[0], out[0]))), Step(), 0, &MakePositive);
    Add("pow", 1, {{"value", 3}}, OPENCV(cv::pow(in[0], 3, out[0])), 0, Step());
    Add("pow", 1, {{"value", 0.8}}, InFloats(OPENCV(cv::pow(in[0], 0.8, out[0]))), loose, 0, &MakePositive);
    Add("pow", 1, {{"value", -2}}, nullptr);
    Add("pow", 2, {}, nullptr, loose);
  }

  void AddComparisons() const {
    // In the order of OpenCV's constants.
    const std::array modes{"binary", "binary_inverted", "truncate", "to_zero", "to_zero_inverted"};
    const std::array conditions{"equal", "greater", "greater_equal", "less", "less_equal", "not_equal"};
    const double level = picture.type == UInt8 ? 100.7 : 0.5;
    for (int mode = 0; mode < std::ssize(modes); ++mode) {
      Add("threshold", 1, {{"value", level}, {"max_value", 200}, {"mode", modes[mode]}},
          OPENCV(cv::threshold(in[0], out[0], level, 200, mode)));
      Add("threshold", 2, {{"max_value", 300}, {"mode", modes[mode]}}, nullptr);
    }
    for (int condition = 0; condition < std::ssize(conditions); ++condition) {
      Add("compare", 2, {{"condition", conditions[condition]}}, OPENCV(cv::compare(in[0], in[1], out[0], condition)));
    }
    Add("compare", 1, {{"condition", "less_equal"}, {"value", {-1, 2.5, 3}}}, nullptr);
  }

  void AddBits() const {
    Add("and", 2, {}, OPENCV(cv::bitwise_and(in[0], in[1], out[0])));
    Add("and", 1, {{"value", {15, 240, 0}}}, OPENCV(cv::bitwise_and(in[0], cv::Scalar(15, 240, 0), out[0])));
    Add("or", 2, {}, OPENCV(cv::bitwise_or(in[0], in[1], out[0])));
    Add("xor", 2, {}, OPENCV(cv::bitwise_xor(in[0], in[1], out[0])));
    Add("not", 1, {}, OPENCV(cv::bitwise_not(in[0], out[0])));
  }

  void AddConversions() const {
    for (const DataType to : {UInt8, Int32, Int64, Float16, Float32}) {
      const Params attributes{{"to", ToString(to)}};
      cases.push_back({"convert", attributes, {picture}, nullptr, 0, 0, &AddCorners});
      if (to == picture.type || to == Int32 || to == Int64 || picture.type == Int32 || picture.type == Int64) continue;
      cases.push_back({"convert",
                       attributes,
                       {picture},
                       OPENCV(in[0].convertTo(out[0], to == UInt8     ? CV_8U
                                                      : to == Float16 ? CV_16F
                                                                      : CV_32F))});
    }
    cases.push_back({"normalize",
                     {{"divide_by", 255}, {"mean", {0.4, 0.5, 0.6}}, {"std", {0.2, 0.3, 0.4}}},
                     {picture},
                     nullptr,
                     1e-5});
    if (picture.type == Int32 || picture.type == Int64) return;
    cases.push_back({"normalize",
                     {{"divide_by", 255}, {"mean", 0.5}, {"std", 0.25}},
                     {picture},
                     OPENCV(in[0].convertTo(out[0], CV_32F, 4.0 / 255, -2)),
                     1e-5,
                     1e-5});
  }

  void AddBroadcasts() const {
    const int64_t rows = picture.shape[0];
    const int64_t columns = picture.shape[1];
    for (const Shape& shape : {Shape(), Shape{3}, Shape{columns, 3}, Shape{rows, columns, 1}, Shape{2, rows, 1, 1}}) {
      cases.push_back({"subtract", {}, {picture, {shape, picture.type}}});
    }
    cases.push_back({"compare", {{"condition", "less"}}, {{{rows, 1}, picture.type}, {{columns}, picture.type}}});
  }
};

}  // namespace

void AddElementwiseCases(Size size, std::vector<OpCase>& cases) {
  for (const DataType type : {UInt8, Int32, Int64, Float16, Float32}) {
    const Family family{cases, {{size.height, size.width, 3}, type}};
    family.AddConversions();
    if (type == Int32 || type == Int64) continue;
    family.AddArithmetic();
    family.AddPowers();
    family.AddComparisons();
    family.AddBroadcasts();
    if (type == UInt8) family.AddBits();
  }
}

}  // namespace MxBase
