#include <algorithm>
#include <cmath>
#include <cstring>

#include "MxBase/Runtime/Elements.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "tests/Ops/Cases/Cases.h"

#ifdef MXBASE_WITH_OPENCV
#include <opencv2/imgproc.hpp>
#endif

namespace MxBase {
namespace {

using enum DataType;
using enum PixelFormat;
using Cases = std::vector<OpCase>;
using Peer = decltype(OpCase::openCv);

struct Pixel {
  DataType type;
  int channels;
};
constexpr std::array<Pixel, 5> kPixels{{{UInt8, 3}, {UInt8, 1}, {Float16, 3}, {Float32, 3}, {Float32, 1}}};
// In the order of OpenCV's numbers.
constexpr std::array<const char*, 5> kBorders{"constant", "replicate", "reflect", "wrap", "reflect_101"};

constexpr Size kCropSize{128, 256};
constexpr std::array<double, 3> kMean{0.485, 0.456, 0.406};
constexpr std::array<double, 3> kStd{0.229, 0.224, 0.225};

TensorDesc Picture(Size size, Pixel pixel) {
  return {{size.height, size.width, pixel.channels}, pixel.type};
}

// OpenCV's YUV needs it.
Size Even(Size size) {
  return {size.width + size.width % 2, size.height + size.height % 2};
}

#ifdef MXBASE_WITH_OPENCV
using Mats = std::vector<cv::Mat>;

// OpenCV computes nothing in float16.
Peer ThroughFloat32(const Peer& peer) {
  return [peer, wide = Mats(), result = Mats(1)](const Mats& in, Mats& out) mutable {
    wide.resize(in.size());
    for (size_t i = 0; i < in.size(); ++i) in[i].convertTo(wide[i], CV_32F);
    peer(wide, result);
    result[0].convertTo(out[0], CV_16F);
  };
}

// The first `count` inputs as the one block that OpenCV wants. It is made only once, so that it is not timed.
const cv::Mat& Block(const Mats& in, size_t count, cv::Mat& block) {
  if (count == 1) return in[0];
  if (!block.empty()) return block;
  for (size_t i = 0; i < count; ++i)
    block.push_back(in[i].reshape(1, static_cast<int>(in[i].total()) * in[i].channels()));
  block = block.reshape(1, in[0].rows * 3 / 2);
  return block;
}

// The whole picture is converted, since the boxes of the benchmark cover more than that. Splitting each small crop
// and scaling it into the batch is faster than blobFromImages.
void CropResize(const Mats& in, Size size, Mats& kept, cv::Mat& batch) {
  cv::cvtColor(Block(in, 3, kept[0]), kept[1], cv::COLOR_YUV2RGB_I420);
  batch.create(in[3].rows * 3 * size.height, size.width, CV_32F);
  for (int n = 0; n < in[3].rows; ++n) {
    const auto* box = in[3].ptr<float>(n);
    const cv::Rect part(cv::Point(cvRound(box[0]), cvRound(box[1])), cv::Point(cvRound(box[2]), cvRound(box[3])));
    cv::resize(kept[1](part), kept[2], {size.width, size.height});
    cv::split(kept[2], &kept[3]);
    for (int c = 0; c < 3; ++c) {
      const int top = (3 * n + c) * size.height;
      kept[3 + c].convertTo(batch.rowRange(top, top + size.height), CV_32F, 1 / (255 * kStd[c]), -kMean[c] / kStd[c]);
    }
  }
}

// OpenCV's filters cannot wrap, and its blurs know no constant but 0.
void Blur(const cv::Mat& in, cv::Mat& out, bool gaussian, cv::Size size, int border, cv::Mat& padded) {
  cv::Mat source = in;
  if (border == cv::BORDER_WRAP || border == cv::BORDER_CONSTANT) {
    const cv::Point corner(size.width / 2, size.height / 2);
    cv::copyMakeBorder(in, padded, corner.y, corner.y, corner.x, corner.x, border, cv::Scalar::all(3));
    source = padded(cv::Rect(corner, in.size()));
    border = cv::BORDER_REPLICATE;
  }
  if (gaussian) return cv::GaussianBlur(source, out, size, 0, 0, border);
  cv::blur(source, out, size, {-1, -1}, border);
}
#else
Peer ThroughFloat32(const Peer& peer) {
  return peer;
}
#endif

// A case that computes, and so may be off by `levels` of uint8 or by as much of a float's rounding.
void AddComputing(Cases& cases, OpCase use, double levels = 1, double float32 = 1e-5) {
  const DataType type = use.inputs[0].type;
  if (type == Float16 && use.openCv) use.openCv = ThroughFloat32(use.openCv);
  use.tolerance = use.openCvTolerance = type == UInt8 ? levels : (type == Float16 ? 2e-3 + float32 : float32);
  cases.push_back(std::move(use));
}

// OpenCV raises luma to 16 before it converts, and we clip only the result.
void KeepInVideoRange(const std::vector<Tensor>& inputs, std::mt19937& /*random*/) {
  auto* luma = inputs[0].Data<uint8_t>();
  for (size_t i = inputs[0].Desc().ByteSize(); i-- > 0;) luma[i] |= 16;
}

// OpenCV takes chroma from one pixel of each 2x2 block, and we from their mean.
void MakeBlocksPlain(const std::vector<Tensor>& inputs, std::mt19937& /*random*/) {
  const int64_t rowBytes = inputs[0].ByteStrides()[0];
  for (int64_t y = 0; y < inputs[0].GetShape()[0]; y += 2) {
    auto* row = Row<uint8_t>(inputs[0], y);
    for (int64_t x = 0; x < rowBytes; x += 6) std::copy_n(row + x, 3, row + x + 3);
    std::copy_n(row, rowBytes, row + rowBytes);
  }
}

OpCase Conversion(Size size, PixelFormat from, PixelFormat to, Peer peer = {}) {
  return {"convert_color",
          {{"from", ToString(from)}, {"to", ToString(to)}},
          ImageDesc{size, from}.Planes(),
          std::move(peer),
          1,
          1};
}

void AddColorCases(Size size, Cases& cases) {
  for (const DataType type : {UInt8, Float16, Float32}) {
    for (OpCase use : {Conversion(size, Bgr, Rgb, OPENCV(cv::cvtColor(in[0], out[0], cv::COLOR_BGR2RGB))),
                       Conversion(size, Bgr, Gray, OPENCV(cv::cvtColor(in[0], out[0], cv::COLOR_BGR2GRAY))),
                       Conversion(size, Gray, Rgb, OPENCV(cv::cvtColor(in[0], out[0], cv::COLOR_GRAY2RGB)))}) {
      use.inputs[0].type = type;
      AddComputing(cases, use);
    }
  }
  const Size even = Even(size);
#ifdef MXBASE_WITH_OPENCV
  for (const auto& [from, code] : {std::pair{I420, cv::COLOR_YUV2BGR_I420},
                                   {Nv12, cv::COLOR_YUV2BGR_NV12},
                                   {Nv21, cv::COLOR_YUV2BGR_NV21},
                                   {Yuyv, cv::COLOR_YUV2BGR_YUYV},
                                   {Uyvy, cv::COLOR_YUV2BGR_UYVY}}) {
    cases.push_back(Conversion(even, from, Bgr, [code, block = cv::Mat()](const Mats& in, Mats& out) mutable {
      cv::cvtColor(Block(in, in.size(), block), out[0], code);
    }));
    cases.back().edit = &KeepInVideoRange;
  }
  cases.push_back(Conversion(even, Rgb, I420, [block = cv::Mat()](const Mats& in, Mats& out) mutable {
    cv::cvtColor(in[0], block, cv::COLOR_RGB2YUV_I420);
    const cv::Mat flat = block.reshape(1, 1);
    const int luma = in[0].rows * in[0].cols;
    out = {flat.colRange(0, luma), flat.colRange(luma, luma + luma / 4), flat.colRange(luma + luma / 4, flat.cols)};
  }));
#else
  cases.push_back(Conversion(even, Rgb, I420));
#endif
  cases.back().edit = &MakeBlocksPlain;
  // Each format as a source and as a target, with each matrix and range in turn.
  int turn = 0;
  for (const std::string& name : PixelFormatNames()) {
    const PixelFormat format = PixelFormatNamed(name);
    for (const auto& [from, to] : {std::pair{format, Rgb}, {format, Gray}, {format, Nv21}, {Bgr, format}}) {
      const bool packed = format == Yuyv || format == Uyvy;
      cases.push_back(Conversion(packed ? Size{even.width, size.height} : size, from, to));
      cases.back().attributes.Set("matrix", std::array{"bt601", "bt709", "bt2020"}[turn % 3]);
      cases.back().attributes.Set("range", turn++ / 3 % 2 == 0 ? "limited" : "full");
    }
  }
}

void AddResizeCases(Size size, Pixel pixel, Cases& cases) {
  const auto add = [&](Size from, Size to, const char* interpolation, Peer peer) {
    // OpenCV keeps positions in float32, and sums areas only to a thousandth of a pixel.
    AddComputing(cases,
                 {"resize",
                  {{"width", to.width}, {"height", to.height}, {"interpolation", interpolation}},
                  {Picture(from, pixel)},
                  std::move(peer)},
                 1, 5e-3);
  };
  const Size even = Even(size);
  const Size half{even.width / 2, even.height / 2};
  const Size small{size.width / 3 + 1, size.height / 3 + 1};
  for (const auto& [from, to] : {std::pair{size, small}, {even, half}, {small, size}}) {
    [[maybe_unused]] const Size wanted = to;
    add(from, to, "bilinear", OPENCV(cv::resize(in[0], out[0], {wanted.width, wanted.height})));
    add(from, to, "area", OPENCV(cv::resize(in[0], out[0], {wanted.width, wanted.height}, 0, 0, cv::INTER_AREA)));
  }
  for (const Size to :
       {Size{size.width * 2 / 3 + 1, size.height * 2 / 3 + 1}, {size.width / 9 + 1, size.height / 5 + 1}}) {
    if (pixel.type == UInt8) add(size, to, "bilinear", OPENCV(cv::resize(in[0], out[0], {to.width, to.height})));
  }
  add(size, small, "antialiased", {});
  for (const char* interpolation : {"nearest", "area", "antialiased"}) {
    add(size, {size.width + 9, small.height}, interpolation, {});
  }
  // INTER_NEAREST takes the same pixels only when it enlarges by a whole factor.
  cases.push_back({"resize",
                   {{"width", even.width}, {"height", even.height}, {"interpolation", "nearest"}},
                   {Picture(half, pixel)},
                   OPENCV(cv::resize(in[0], out[0], {even.width, even.height}, 0, 0, cv::INTER_NEAREST))});

  const Size thirds{3 * ((size.width + 2) / 3), 3 * ((size.height + 2) / 3)};
  const Size inner{thirds.width / 3, thirds.height / 3};
  cases.push_back({"resize",
                   {{"width", inner.width}, {"height", inner.height}, {"interpolation", "nearest"}},
                   {Picture(thirds, pixel)},
                   OPENCV(cv::resize(in[0], out[0], {inner.width, inner.height}, 0, 0, cv::INTER_NEAREST_EXACT))});
  const int margin = inner.height / 3 + 1;
  for (const bool area : {false, true}) {
    AddComputing(cases, {
      "letterbox",
          {{"width", inner.width},
           {"height", inner.height + 2 * margin},
           {"value", 114},
           {"interpolation", area ? "area" : "bilinear"}},
          {Picture(thirds, pixel)},
          OPENCV(out[0].create(inner.height + 2 * margin, inner.width, in[0].type());
                 out[0].rowRange(0, margin) = cv::Scalar::all(114);
                 out[0].rowRange(margin + inner.height, out[0].rows) = cv::Scalar::all(114);
                 cv::resize(in[0], out[0].rowRange(margin, margin + inner.height), {inner.width, inner.height}, 0, 0,
                            area ? cv::INTER_AREA : cv::INTER_LINEAR))
    });
  }
  for (const char* interpolation : {"bilinear", "nearest", "antialiased"}) {
    AddComputing(cases,
                 {"letterbox",
                  {{"width", 41}, {"height", 13}, {"value", 2.5}, {"interpolation", interpolation}},
                  {Picture(size, pixel)}},
                 1, 5e-3);
  }
}

void AddMovingCases(Size size, Pixel pixel, Cases& cases) {
  const TensorDesc picture = Picture(size, pixel);
  const Rect part{size.width / 5, size.height / 5, size.width / 2 + 1, size.height / 2 + 1};
  cases.push_back({"crop",
                   {{"x", part.x}, {"y", part.y}, {"width", part.width}, {"height", part.height}},
                   {picture},
                   OPENCV(in[0](cv::Rect(part.x, part.y, part.width, part.height)).copyTo(out[0]))});
  for (int border = 0; border < std::ssize(kBorders); ++border) {
    cases.push_back(
        {"pad",
         {{"top", 3}, {"bottom", 8}, {"left", 21}, {"right", 2}, {"border", kBorders[border]}, {"value", 7}},
         {picture},
         OPENCV(cv::copyMakeBorder(in[0], out[0], 3, 8, 21, 2, border, cv::Scalar::all(7)))});
  }
  for (int code = -1; code <= 1; ++code) {
    cases.push_back({"flip",
                     {{"direction", std::array{"both", "vertical", "horizontal"}[code + 1]}},
                     {picture},
                     OPENCV(cv::flip(in[0], out[0], code))});
    cases.push_back({"rotate", {{"degrees", 90 * (code + 2)}}, {picture}, OPENCV(cv::rotate(in[0], out[0], code + 1))});
  }
  const TensorDesc patch = Picture({part.width, part.height}, pixel);
  cases.push_back({
    "paste", {{"x", part.x}, {"y", part.y}}, {picture, patch},
        OPENCV(in[0].copyTo(out[0]); in[1].copyTo(out[0](cv::Rect(part.x, part.y, part.width, part.height))))
  });
  cases.push_back({"paste", {{"x", -3}, {"y", size.height - 1}}, {picture, patch}});
  cases.push_back({"paste", {{"x", size.width - 1}, {"y", -1}}, {picture, patch}});
}

void AddWarpCases(Size size, Pixel pixel, bool everyBorder, Cases& cases) {
  const Value::Numbers affine{0.9613, 0.1719, -0.031 * size.width, -0.1523, 1.0371, 0.107 * size.height};
  Value::Numbers projective = affine;
  projective.insert(projective.end(), {0.1013 / size.width, -0.0507 / size.height, 1});
  for (int border = 0; border < (everyBorder ? std::ssize(kBorders) : 1); ++border) {
    for (const bool nearest : {false, true}) {
      if (nearest && border > 0) continue;
      Params attributes{{"transform", affine},
                        {"border", kBorders[border]},
                        {"value", 3},
                        {"interpolation", nearest ? "nearest" : "bilinear"}};
      AddComputing(
          cases, {"warp_affine",
                  attributes,
                  {Picture(size, pixel)},
                  OPENCV(cv::warpAffine(in[0], out[0], cv::Matx23d(affine.data()), in[0].size(),
                                        nearest ? cv::INTER_NEAREST : cv::INTER_LINEAR, border, cv::Scalar::all(3)))});
      attributes.Set("transform", projective);
      AddComputing(cases, {"warp_perspective",
                           attributes,
                           {Picture(size, pixel)},
                           OPENCV(cv::warpPerspective(in[0], out[0], cv::Matx33d(projective.data()), in[0].size(),
                                                      nearest ? cv::INTER_NEAREST : cv::INTER_LINEAR, border,
                                                      cv::Scalar::all(3)))});
    }
  }
  AddComputing(cases, {"warp_affine",
                       {{"transform", affine}, {"inverse", true}, {"width", 19}, {"height", 5}},
                       {Picture(size, pixel)}});
}

void AddFilterCases(Size size, Pixel pixel, bool everyBorder, Cases& cases) {
  const TensorDesc picture = Picture(size, pixel);
  for (const bool gaussian : {false, true}) {
    for (int border = everyBorder ? 0 : 4; border < std::ssize(kBorders); ++border) {
      OpCase use{gaussian ? "gaussian_blur" : "box_blur",
                 {{"size", {5, 3}}, {"border", kBorders[border]}, {"value", 3}},
                 {picture}};
#ifdef MXBASE_WITH_OPENCV
      use.openCv = [=, padded = cv::Mat()](const Mats& in, Mats& out) mutable {
        Blur(in[0], out[0], gaussian, {5, 3}, border, padded);
      };
#endif
      AddComputing(cases, use);
    }
  }
  if (pixel.type != Float16) {
    AddComputing(cases, {"box_blur", {{"size", 11}}, {picture}, OPENCV(cv::blur(in[0], out[0], {11, 11}))});
  }
  // For uint8, OpenCV rounds the weights to 8 bits.
  AddComputing(cases,
               {"gaussian_blur",
                {{"size", 7}, {"sigma", {1.5, 0.8}}},
                {picture},
                OPENCV(cv::GaussianBlur(in[0], out[0], {7, 7}, 1.5, 0.8))},
               2);
  for (const bool erodes : {true, false}) {
    const char* name = erodes ? "erode" : "dilate";
    AddComputing(
        cases,
        {name, {}, {picture}, OPENCV(cv::morphologyEx(in[0], out[0], erodes ? cv::MORPH_ERODE : cv::MORPH_DILATE, {}))},
        0, 0);
    if (!everyBorder) continue;
    AddComputing(
        cases,
        {name,
         {{"size", {7, 5}}, {"shape", erodes ? "ellipse" : "cross"}, {"border", "constant"}, {"value", 40}},
         {picture},
         OPENCV(cv::morphologyEx(in[0], out[0], erodes ? cv::MORPH_ERODE : cv::MORPH_DILATE,
                                 cv::getStructuringElement(erodes ? cv::MORPH_ELLIPSE : cv::MORPH_CROSS, {7, 5}),
                                 {-1, -1}, 1, cv::BORDER_CONSTANT, cv::Scalar::all(40)))},
        0, 0);
    for (const char* border : {"reflect", "reflect_101", "wrap"})
      cases.push_back({name, {{"border", border}}, {picture}});
  }
}

void AddBlendCases(Size size, Pixel pixel, Cases& cases) {
  const TensorDesc picture = Picture(size, pixel);
  cases.push_back({
    "mask_blend", {}, {picture, picture, Picture(size, {UInt8, 1})},
        OPENCV(in[1].copyTo(out[0]); in[0].copyTo(out[0], in[2]))
  });
  // In runs, as real masks are. Noise would only defeat OpenCV's branches.
  cases.back().edit = [](const std::vector<Tensor>& inputs, std::mt19937&) {
    auto* mask = inputs[2].Data<uint8_t>();
    for (size_t i = inputs[2].Desc().ByteSize(); i-- > 0;) mask[i] = i % 480 < 237 && i % 480 != 5 ? 0 : mask[i];
  };
  OpCase use{"alpha_blend", {}, {picture, picture, Picture(size, {pixel.type, 1})}};
#ifdef MXBASE_WITH_OPENCV
  use.openCv = [weights = Mats(2)](const Mats& in, Mats& out) mutable {
    const double scale = in[2].depth() == CV_8U ? 1 / 255.0 : 1;
    if (scale != 1) in[2].convertTo(weights[0], CV_32F, scale);
    in[2].convertTo(weights[1], CV_32F, -scale, 1);
    cv::blendLinear(in[0], in[1], scale != 1 ? weights[0] : in[2], weights[1], out[0]);
  };
#endif
  AddComputing(cases, use, 1, 1e-4);
}

void AddCropResizeCases(Size size, Cases& cases) {
  const Size even = Even(size);
  const bool large = size.width >= 1000;
  const Size crop = large ? kCropSize : Size{32, 5};
  OpCase use{"crop_resize",
             {{"from", "i420"},
              {"width", crop.width},
              {"height", crop.height},
              {"divide_by", 255},
              {"mean", {kMean[0], kMean[1], kMean[2]}},
              {"std", {kStd[0], kStd[1], kStd[2]}}},
             ImageDesc{even, I420}.Planes()};
  use.inputs.push_back({{large ? 64 : 3, 4}, Float32});
  use.tolerance = use.openCvTolerance = 2.01 / (255 * kStd[1]);
  // People: at 1080p from 80x160 to 240x480.
  use.edit = [even](const std::vector<Tensor>& inputs, std::mt19937& random) {
    KeepInVideoRange(inputs, random);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    for (int64_t n = 0; n < inputs[3].GetShape()[0]; ++n) {
      const int width = even.width / 24 + below(even.width / 12 + 1) + 1;
      const int height = std::min(2 * width, even.height);
      const int x = below(even.width - width + 1);
      const int y = below(even.height - height + 1);
      std::ranges::copy(std::array{x, y, x + width, y + height}, Row<float>(inputs[3], n));
    }
  };
#ifdef MXBASE_WITH_OPENCV
  use.openCv = [crop, kept = Mats(6)](const Mats& in, Mats& out) mutable { CropResize(in, crop, kept, out[0]); };
#endif
  cases.push_back(use);

  const auto width = static_cast<float>(even.width);
  const auto height = static_cast<float>(even.height);
  const std::vector<std::array<float, 4>> boxes{{0, 0, width, height},
                                                {-5.5F, -1e30F, width / 2 + 0.7F, INFINITY},
                                                {width - 1, height - 1, width + 9, height + 9},
                                                {1, 1, 1, 2},
                                                {2, 2, 0, 0},
                                                {0, NAN, 2, 2},
                                                {width, 0, width + 4, 2},
                                                {width / 3, 0.4F, width, height}};
  int turn = 0;
  for (const std::string& format : PixelFormatNames()) {
    for (const bool floats : {false, true}) {
      use = {"crop_resize",
             {{"from", format},
              {"to", std::array{"bgr", "rgb", "gray"}[turn % 3]},
              {"width", turn % 5 < 2 ? 32 : 21},
              {"height", 3},
              {"layout", turn / 2 % 2 == 0 ? "nchw" : "nhwc"},
              {"interpolation", turn % 7 == 0 ? "nearest" : "bilinear"},
              {"output_type", floats ? "float32" : "uint8"},
              {"mean", floats ? 0.5 : 0},
              {"divide_by", floats ? 255 : 1},
              {"fit", turn % 4 == 1 || turn % 4 == 2 ? "letterbox" : "stretch"},
              {"value", 114},
              {"matrix", "bt709"}},
             ImageDesc{even, PixelFormatNamed(format)}.Planes(),
             {},
             floats ? 2.01 / 255 : 2};
      use.inputs.push_back({{std::ssize(boxes), 4}, Float32});
      use.edit = [boxes](const std::vector<Tensor>& inputs, std::mt19937&) {
        std::memcpy(inputs.back().Data(), boxes.data(), inputs.back().Desc().ByteSize());
      };
      cases.push_back(use);
      ++turn;
    }
  }
  cases.push_back(
      {"crop_resize", {{"from", "gray"}, {"width", 4}, {"height", 4}}, {Picture(size, {UInt8, 1}), {{0, 4}, Float32}}});
}

void AddCropWarpCases(Size size, Cases& cases) {
  const auto editWith = [](const std::vector<float>& rows) {
    return [rows](const std::vector<Tensor>& inputs, std::mt19937&) {
      std::ranges::copy(rows, inputs.back().Data<float>());
    };
  };
  // OpenCV rounds positions to 1/32 of a pixel, so these lie on that grid. Its pixel centers are at whole numbers.
  cases.push_back(
      {"crop_warp",
       {{"from", "rgb"}, {"width", 112}, {"height", 112}, {"layout", "nhwc"}, {"output_type", "uint8"}, {"value", 3}},
       {Picture(size, {UInt8, 3}), {{1, 6}, Float32}},
       OPENCV(cv::warpAffine(in[0], out[0], cv::Matx23d(0.75, -0.5, 2 - 0.375, 0.5, 0.75, -1 + 0.125), {112, 112},
                             cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_CONSTANT, cv::Scalar::all(3))),
       0,
       1,
       editWith({0.75F, -0.5F, 2, 0.5F, 0.75F, -1})});
  for (const std::string& format : PixelFormatNames()) {
    OpCase& use = cases.emplace_back(OpCase{"crop_warp",
                                            {{"from", format}, {"width", 5}, {"height", 4}, {"divide_by", 255}},
                                            ImageDesc{Even(size), PixelFormatNamed(format)}.Planes()});
    use.inputs.push_back({{3, 6}, Float32});
    use.tolerance = 1.01 / 255;
    use.edit = editWith({0, 1, 0, -1, 0, 3, NAN, 0, 0, 0, 1, 0, 1e30F, 0, 0, 0, 1, INFINITY});
  }
}

}  // namespace

void AddImageCases(Size size, Cases& cases) {
  AddColorCases(size, cases);
  AddCropResizeCases(size, cases);
  AddCropWarpCases(size, cases);
  for (const Pixel pixel : kPixels) {
    const bool everyBorder = pixel.channels == 3;
    AddResizeCases(size, pixel, cases);
    AddMovingCases(size, pixel, cases);
    AddWarpCases(size, pixel, everyBorder && pixel.type == UInt8, cases);
    AddFilterCases(size, pixel, everyBorder, cases);
    AddBlendCases(size, pixel, cases);
  }
  // More channels than OpenCV's Scalar and our vectors hold.
  const TensorDesc deep = Picture(size, {UInt8, 5});
  AddComputing(cases, {"resize", {{"width", 9}, {"height", 2}}, {deep}});
  AddComputing(cases, {"box_blur", {{"border", "constant"}, {"value", {1, 2, 3, 4, 5}}}, {deep}});
  cases.push_back({"flip", {}, {deep}});
  cases.push_back({"alpha_blend", {}, {deep, deep, Picture(size, {UInt8, 1})}});
}

}  // namespace MxBase
