#include "MxBase/Ops/OpenCv/PictureKernels.h"

#include <opencv2/imgproc.hpp>

#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/Filters.h"
#include "MxBase/Ops/OpenCv/Mat.h"
#include "MxBase/Ops/Resample.h"
#include "MxBase/Ops/Warp.h"

namespace MxBase {
namespace {

// OpenCV computes nothing in float16, so that goes through float32, in bands that stay in the cache.
constexpr int kBandRows = 32;

int BorderType(const Border& border) {
  constexpr std::array kTypes{cv::BORDER_CONSTANT, cv::BORDER_REPLICATE, cv::BORDER_REFLECT, cv::BORDER_REFLECT_101,
                              cv::BORDER_WRAP};
  return kTypes.at(static_cast<size_t>(border.mode));
}

cv::Scalar ColorOf(const Border& border) {
  cv::Scalar color;
  std::ranges::copy(border.value, color.val);
  return color;
}

KernelVariant Variant(Offer (*prepare)(const OpProblem&)) {
  return {"opencv", [prepare](const OpProblem& problem) -> Offer {
            if (problem.inputs[0].shape[2] > 4) return {nullptr, "the picture has more than 4 channels"};
            KeepOpenCvSingleThreaded();
            return prepare(problem);
          }};
}

class ColorKernel final : public RowKernel {
 public:
  explicit ColorKernel(int code) : code_(code) {}

  void RunRows(const Command& command, RowRange written) const override {
    const cv::Range rows(static_cast<int>(written.begin), static_cast<int>(written.end));
    const cv::Mat in = MatOf(command.inputs[0]).rowRange(rows);
    const cv::Mat out = MatOf(command.outputs[0]).rowRange(rows);
    if (code_ == kCopy) return in.copyTo(out);
    if (in.depth() != CV_16F) return cv::cvtColor(in, out, code_);
    cv::Mat wide;
    cv::Mat result;
    for (int y = 0; y < in.rows; y += kBandRows) {
      const cv::Range band(y, std::min(y + kBandRows, in.rows));
      in.rowRange(band).convertTo(wide, CV_32F);
      cv::cvtColor(wide, result, code_);
      result.convertTo(out.rowRange(band), CV_16F);
    }
  }

  static constexpr int kCopy = -1;

 private:
  int code_;
};

Offer PrepareColor(const OpProblem& problem) {
  using enum PixelFormat;
  const ImageDesc source = ColorSourceOf(problem);
  const PixelFormat target = ColorTargetOf(problem);
  if (LayoutOf(source.format).yuv || LayoutOf(target).yuv) return {nullptr, "OpenCV takes YUV only as one block"};
  int code = source.format == Gray ? cv::COLOR_GRAY2BGR : cv::COLOR_BGR2RGB;
  if (source.format == target) {
    code = ColorKernel::kCopy;
  } else if (target == Gray) {
    if (source.matrix != ColorMatrix::Bt601) return {nullptr, "OpenCV weighs gray by bt601 only"};
    code = source.format == Rgb ? cv::COLOR_RGB2GRAY : cv::COLOR_BGR2GRAY;
  }
  return {std::make_shared<ColorKernel>(code)};
}

// No other size can be made band by band.
class HalvingKernel final : public RowKernel {
 public:
  RowRange RowsRead(size_t /*input*/, RowRange written) const override { return {2 * written.begin, 2 * written.end}; }

  void RunRows(const Command& command, RowRange written) const override {
    const cv::Range rows(static_cast<int>(written.begin), static_cast<int>(written.end));
    const cv::Mat out = MatOf(command.outputs[0]).rowRange(rows);
    cv::resize(MatOf(command.inputs[0]).rowRange(2 * rows.start, 2 * rows.end), out, out.size(), 0, 0, cv::INTER_AREA);
  }
};

Offer PrepareResize(const OpProblem& problem) {
  const TensorDesc& input = problem.inputs[0];
  if (input.type != DataType::UInt8 && input.type != DataType::Float32) return {nullptr, "it takes uint8 or float32"};
  const Placement placement = PlacementOf(problem);
  const bool area = placement.interpolation == Interpolation::Area;
  if (!area && placement.interpolation != Interpolation::Bilinear) return {nullptr, "OpenCV samples otherwise"};
  const Rect& from = placement.from;
  const Rect& to = placement.to;
  const bool halves = from.width == 2 * to.width && from.height == 2 * to.height;
  const bool enlarges = to.width >= from.width && to.height >= from.height;
  const bool bytes = input.type == DataType::UInt8;
  const int64_t channels = input.shape[2];
  const bool wholeFactor = from.width % to.width == 0 && from.height % to.height == 0;
  if (area && !halves && !enlarges && (bytes || channels > 1 || !wholeFactor))
    return {nullptr, "the separable variant is faster"};
  // Picking bytes by table stops paying where few of those loaded are used.
  const bool sparse = from.width >= 6 * to.width && from.height >= 2 * to.height;
  if (!area && !halves && bytes && (channels == 1 || (channels == 3 && !sparse))) {
    return {nullptr, "the simd variant is faster"};
  }
  if (halves && SizeOfPicture(problem.outputs[0]) == Size{to.width, to.height})
    return {std::make_shared<HalvingKernel>()};
  return {MakeKernel([to, area, color = ColorOf(placement.border)](const Command& command) {
    const cv::Mat out = MatOf(command.outputs[0]);
    const cv::Rect inner(to.x, to.y, to.width, to.height);
    cv::resize(MatOf(command.inputs[0]), out(inner), inner.size(), 0, 0, area ? cv::INTER_AREA : cv::INTER_LINEAR);
    const cv::Point end = inner.br();
    for (const cv::Rect& rest :
         {cv::Rect(0, 0, out.cols, to.y), cv::Rect(0, end.y, out.cols, out.rows - end.y),
          cv::Rect(0, to.y, to.x, to.height), cv::Rect(end.x, to.y, out.cols - end.x, to.height)}) {
      if (!rest.empty()) out(rest) = color;
    }
  })};
}

class FilterKernel final : public RowKernel {
 public:
  explicit FilterKernel(const OpProblem& problem)
      : filter_(FilterOf(problem)), height_(SizeOfPicture(problem.inputs[0]).height), radius_(filter_.size.height / 2) {
    if (!filter_.shape.empty()) shape_ = cv::Mat(filter_.size.height, filter_.size.width, CV_8U, filter_.shape.data());
    // OpenCV's filters cannot wrap, and its blurs know no constant but 0.
    const bool zero = ColorOf(filter_.border) == cv::Scalar();
    direct_ = problem.inputs[0].type != DataType::Float16 && filter_.border.mode != Border::Mode::Wrap &&
              (filter_.border.mode != Border::Mode::Constant || zero || !shape_.empty());
  }

  RowRange RowsRead(size_t /*input*/, RowRange written) const override {
    const RowRange reach{written.begin - radius_, written.end + radius_};
    if (filter_.border.mode == Border::Mode::Wrap && (reach.begin < 0 || reach.end > height_)) return {0, height_};
    return {std::max<int64_t>(reach.begin, 0), std::min<int64_t>(reach.end, height_)};
  }

  void RunRows(const Command& command, RowRange written) const override {
    const cv::Mat in = MatOf(command.inputs[0]);
    const cv::Mat out = MatOf(command.outputs[0]);
    if (direct_ && written.end - written.begin == height_) return Apply(in, out, BorderType(filter_.border));
    // Each band is copied together with its border, so that OpenCV sees no other rows.
    const int bandRows =
        static_cast<int>(std::min<int64_t>(std::max(kBandRows, 16 * radius_), written.end - written.begin));
    const int side = filter_.size.width / 2;
    const bool half = in.depth() == CV_16F;
    const int type = half ? CV_32FC(in.channels()) : in.type();
    const cv::Mat storage(bandRows + 2 * radius_, in.cols + 2 * side, type);
    cv::Mat result;
    for (auto top = static_cast<int>(written.begin); top < written.end; top += bandRows) {
      const int rows = std::min(bandRows, static_cast<int>(written.end) - top);
      const cv::Mat padded(rows + 2 * radius_, storage.cols, type, storage.data);
      for (int y = 0; y < padded.rows; ++y) PadRow(in, top + y - radius_, padded.row(y));
      const cv::Rect inner(side, radius_, in.cols, rows);
      const cv::Mat band = out.rowRange(top, top + rows);
      if (half) {
        result.create(inner.size(), type);
        Apply(padded(inner), result, cv::BORDER_REPLICATE);
        result.convertTo(band, CV_16F);
      } else if (filter_.kind == Filter::Kind::Gaussian && in.depth() == CV_8U) {
        // On a part of a Mat it would take another path, which is slower and rounds differently.
        result.create(padded.size(), type);
        Apply(padded, result, cv::BORDER_REPLICATE);
        result(inner).copyTo(band);
      } else {
        Apply(padded(inner), band, cv::BORDER_REPLICATE);
      }
    }
  }

 private:
  void PadRow(const cv::Mat& in, int y, cv::Mat row) const {
    const int source = filter_.border.Index(y, height_);
    if (source == Border::kOutside) {
      row = ColorOf(filter_.border);
      return;
    }
    const int side = filter_.size.width / 2;
    in.row(source).convertTo(row.colRange(side, side + in.cols), row.depth());
    for (int i = 0; i < 2 * side; ++i) {
      const int x = i < side ? i : in.cols + i;
      const int column = filter_.border.Index(x - side, in.cols);
      if (column == Border::kOutside) {
        row.col(x) = ColorOf(filter_.border);
      } else {
        std::memcpy(row.ptr(0, x), row.ptr(0, side + column), row.elemSize());
      }
    }
  }

  void Apply(const cv::Mat& in, const cv::Mat& out, int border) const {
    const cv::Size size(filter_.size.width, filter_.size.height);
    switch (filter_.kind) {
      case Filter::Kind::Box:
        return cv::blur(in, out, size, {-1, -1}, border);
      case Filter::Kind::Gaussian:
        return cv::GaussianBlur(in, out, size, filter_.sigmaX, filter_.sigmaY, border);
      case Filter::Kind::Erode:
        return cv::erode(in, out, shape_, {-1, -1}, 1, border, ColorOf(filter_.border));
      case Filter::Kind::Dilate:
        return cv::dilate(in, out, shape_, {-1, -1}, 1, border, ColorOf(filter_.border));
    }
  }

  Filter filter_;
  int height_;
  int radius_;
  cv::Mat shape_;
  bool direct_ = false;
};

Offer PrepareFilter(const OpProblem& problem) {
  // OpenCV's running sums cost the same for any window.
  const Filter filter = FilterOf(problem);
  if (filter.kind == Filter::Kind::Box && filter.size.width + filter.size.height <= 14) {
    return {nullptr, "the separable variant is faster"};
  }
  return {std::make_shared<FilterKernel>(problem)};
}

class WarpKernel final : public Kernel {
 public:
  WarpKernel(const OpProblem& problem, Warp warp)
      : warp_(std::move(warp)),
        wideBytes_(problem.inputs[0].type == DataType::Float16
                       ? 2 * (problem.inputs[0].ByteSize() + problem.outputs[0].ByteSize())
                       : 0) {}

  size_t WorkspaceBytes() const override { return wideBytes_; }

  void Run(const Command& command) const override {
    const cv::Mat in = MatOf(command.inputs[0]);
    const cv::Mat out = MatOf(command.outputs[0]);
    if (wideBytes_ == 0) return Apply(in, out);
    auto* memory = command.workspace.Data<float>();
    const cv::Mat wide(in.size(), CV_32FC(in.channels()), memory);
    const cv::Mat result(out.size(), wide.type(), memory + in.total() * in.channels());
    in.convertTo(wide, CV_32F);
    Apply(wide, result);
    result.convertTo(out, CV_16F);
  }

 private:
  void Apply(const cv::Mat& in, const cv::Mat& out) const {
    const int flags = cv::WARP_INVERSE_MAP | (warp_.nearest ? cv::INTER_NEAREST : cv::INTER_LINEAR);
    const cv::Mat matrix(cv::Matx33d(warp_.toInput.data()));
    if (warp_.perspective) {
      cv::warpPerspective(in, out, matrix, out.size(), flags, BorderType(warp_.border), ColorOf(warp_.border));
    } else {
      cv::warpAffine(in, out, matrix.rowRange(0, 2), out.size(), flags, BorderType(warp_.border),
                     ColorOf(warp_.border));
    }
  }

  Warp warp_;
  size_t wideBytes_;
};

Offer PrepareWarp(const OpProblem& problem) {
  Warp warp = WarpOf(problem);
  const Size size = SizeOfPicture(problem.outputs[0]);
  for (const double* row : {warp.toInput.data(), warp.toInput.data() + 3}) {
    const double farthest = std::abs(row[0]) * size.width + std::abs(row[1]) * size.height + std::abs(row[2]);
    if (!warp.perspective && farthest > 1e6) return {nullptr, "positions would overflow OpenCV's fixed point"};
  }
  return {std::make_shared<WarpKernel>(problem, std::move(warp))};
}

}  // namespace

KernelVariant OpenCvColorVariant() {
  return Variant(&PrepareColor);
}

KernelVariant OpenCvResizeVariant() {
  return Variant(&PrepareResize);
}

KernelVariant OpenCvFilterVariant() {
  return Variant(&PrepareFilter);
}

KernelVariant OpenCvWarpVariant() {
  return Variant(&PrepareWarp);
}

}  // namespace MxBase
