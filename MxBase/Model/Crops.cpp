#include "MxBase/Model/Crops.h"

#include <complex>
#include <cstring>

#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/CropResize.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {
namespace {

Box BoxOf(const Rect& rect) {
  return {static_cast<float>(rect.x), static_cast<float>(rect.y), static_cast<float>(rect.x + rect.width),
          static_cast<float>(rect.y + rect.height)};
}

Params CommonAttributes(const ImageDesc& picture, const Params& preprocessing) {
  Params attributes = ConvertColorDesc(picture, PixelFormatNamed(preprocessing.Text("color"))).Attributes();
  const Size size = PreprocessedSize(preprocessing);
  attributes.Set("width", size.width);
  attributes.Set("height", size.height);
  attributes.Set("value", preprocessing.Numbers("pad_value"));
  attributes.Set("output_type", preprocessing.Text("element_type"));
  for (const char* key : {"divide_by", "mean", "std", "layout"}) attributes.Set(key, preprocessing.All().at(key));
  return attributes;
}

template <size_t kLength>
Tensor Launch(const OperatorDesc& op, const Image& picture, const std::vector<std::array<float, kLength>>& rows,
              Stream& stream) {
  const Tensor table({{std::ssize(rows), kLength}, DataType::Float32}, stream.GetDevice(), {MemoryKind::Host});
  std::memcpy(table.Data(), rows.data(), table.Desc().ByteSize());
  std::vector<Tensor> inputs = picture.Planes();
  inputs.push_back(table);
  std::vector<TensorDesc> descs = picture.Desc().Planes();
  descs.push_back(table.Desc());
  return LaunchChain(ResolveChain(descs, {op}), stream, std::move(inputs))[0];
}

// Where in the input a part of that size goes. With `center_crop` it reaches past the input.
Rect PlaceOf(double width, double height, const Params& preprocessing) {
  const Size input = PreprocessedSize(preprocessing);
  const std::string& fit = preprocessing.Text("fit");
  if (fit == "stretch") return {0, 0, input.width, input.height};
  const auto [least, most] = std::minmax({input.width / width, input.height / height});
  const double scale = fit == "letterbox" ? least : most / preprocessing.Number("crop_fraction");
  const auto side = [&](double length) { return static_cast<int>(std::clamp(std::round(length * scale), 1.0, 1e6)); };
  const bool centered = fit != "letterbox" || preprocessing.Text("align") == "center";
  return {centered ? (input.width - side(width)) / 2 : 0, centered ? (input.height - side(height)) / 2 : 0, side(width),
          side(height)};
}

}  // namespace

Crops CutBoxes(const Image& picture, std::span<const Box> boxes, const Params& preprocessing, Stream& stream) {
  const ImageDesc& desc = picture.Desc();
  Params attributes = CommonAttributes(desc, preprocessing);
  for (const char* key : {"interpolation", "align", "rounding"}) attributes.Set(key, preprocessing.Text(key));
  attributes.Set("fit", preprocessing.Text("fit") == "letterbox" ? "letterbox" : "stretch");
  attributes.Set("pixel_aspect", desc.pixelAspect);
  const CropFit fit(attributes, desc.size);

  Crops crops;
  std::vector<std::array<float, 4>> rows;
  for (const Box& box : boxes) {
    Placement placement = fit.Place(box);
    if (placement.from.width > 0 && preprocessing.Text("fit") == "center_crop")
      placement.from = CenterOf(placement.from, desc.pixelAspect, preprocessing);
    const Box shown = crops.shown.emplace_back(BoxOf(placement.from));
    crops.toInput.push_back(shown.Area() > 0 ? Mapping::Between(placement.from, placement.to) : Mapping());
    rows.push_back({shown.x0, shown.y0, shown.x1, shown.y1});
  }
  crops.batch = Launch(OperatorDesc("crop_resize", attributes), picture, rows, stream);
  return crops;
}

Crops CutAligned(const Image& picture, std::span<const Mapping> toInput, const Params& preprocessing, Stream& stream) {
  const Size input = PreprocessedSize(preprocessing);
  const Size size = picture.Desc().size;
  Crops crops{.toInput = {toInput.begin(), toInput.end()}};
  std::vector<std::array<float, 6>> rows;
  for (const Mapping& mapping : toInput) {
    const Mapping back = mapping.Inverse();
    crops.shown.push_back(Intersection(back(BoxAround(input)), BoxAround(size)));
    std::ranges::transform(std::array{back.xx, back.xy, back.dx, back.yx, back.yy, back.dy},
                           rows.emplace_back().begin(), [](double value) { return static_cast<float>(value); });
  }
  crops.batch =
      Launch(OperatorDesc("crop_warp", CommonAttributes(picture.Desc(), preprocessing)), picture, rows, stream);
  return crops;
}

Crops CutTurned(const Image& picture, std::span<const Corners> boxes, const Params& preprocessing, Stream& stream) {
  // It shows nothing but padding.
  constexpr Mapping kOutside{.dx = 1e6};
  std::vector<Rect> places;
  std::vector<Mapping> toInput;
  for (const Corners& box : boxes) {
    const Mapping frame = FrameOf(box);
    const bool hasArea = std::abs(frame.xx * frame.yy - frame.xy * frame.yx) >= 1;
    const Rect& place = places.emplace_back(
        hasArea ? PlaceOf(Distance(box[0], box[1]), Distance(box[0], box[3]), preprocessing) : Rect());
    toInput.push_back(hasArea ? frame.Inverse().Then(Mapping::Between({0, 0, 1, 1}, place)) : kOutside);
  }
  toInput.push_back(kOutside);
  Crops crops = CutAligned(picture, toInput, preprocessing, stream);

  // A warp fills the whole input, and would show the neighbors of a line of text.
  const Size input = PreprocessedSize(preprocessing);
  const int rowAxis = preprocessing.Text("layout") == "nchw" ? 2 : 1;
  const Tensor padding = crops.batch.Slice(0, std::ssize(boxes), std::ssize(boxes) + 1);
  for (int64_t i = 0; i < std::ssize(boxes); ++i) {
    const auto pad = [&](int axis, int from, int to) {
      if (from < to) stream.Copy(padding.Slice(axis, from, to), crops.batch.Slice(0, i, i + 1).Slice(axis, from, to));
    };
    pad(rowAxis, 0, places[i].y);
    pad(rowAxis, places[i].y + places[i].height, input.height);
    pad(rowAxis + 1, 0, places[i].x);
    pad(rowAxis + 1, places[i].x + places[i].width, input.width);
    crops.shown[i] = Intersection(crops.shown[i], BoxAround(boxes[i]));
  }
  return crops;
}

std::vector<Point> LandmarksOf(const Params& preprocessing) {
  // Eyes, nose and the corners of the mouth, where ArcFace and its successors have them in 112x112.
  static const Value::Numbers face{38.2946, 51.6963, 73.5318, 51.5014, 56.0252,
                                   71.7366, 41.5493, 92.3655, 70.7299, 92.2041};
  const bool own = preprocessing.Has("landmarks");
  const Value::Numbers& numbers = own ? preprocessing.Numbers("landmarks") : face;
  const Size size = PreprocessedSize(preprocessing);
  const double scale = own ? 1 : std::min(size.width, size.height) / 112.0;
  const double left = own ? 0 : (size.width - 112 * scale) / 2;
  const double top = own ? 0 : (size.height - 112 * scale) / 2;
  std::vector<Point> points;
  for (size_t i = 0; i + 1 < numbers.size(); i += 2)
    points.push_back({static_cast<float>(left + numbers[i] * scale), static_cast<float>(top + numbers[i + 1] * scale)});
  return points;
}

// As complex numbers, it is a straight line fitted by least squares.
std::optional<Mapping> Alignment(std::span<const Point> points, std::span<const Point> targets) {
  using Complex = std::complex<double>;
  const auto count = static_cast<double>(points.size());
  Complex from;
  Complex to;
  for (size_t i = 0; i < points.size(); ++i) {
    from += Complex(points[i].x, points[i].y) / count;
    to += Complex(targets[i].x, targets[i].y) / count;
  }
  Complex product;
  double spread = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    const Complex offset = Complex(points[i].x, points[i].y) - from;
    product += std::conj(offset) * (Complex(targets[i].x, targets[i].y) - to);
    spread += std::norm(offset);
  }
  if (!(spread > 1e-6 && std::abs(product) > 1e-6)) return std::nullopt;
  const Complex turn = product / spread;
  const Complex shift = to - turn * from;
  return Mapping{turn.real(), -turn.imag(), shift.real(), turn.imag(), turn.real(), shift.imag()};
}

}  // namespace MxBase
