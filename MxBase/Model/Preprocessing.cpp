#include "MxBase/Model/Preprocessing.h"

#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {
namespace {

// An operator's attribute, offered under the same or another name.
Param Borrowed(std::string_view op, std::string_view attribute, std::string name = {}) {
  Param param = *Operators().Find(op).schema.Find(attribute);
  if (!name.empty()) param.name = std::move(name);
  return param;
}

bool Normalizes(const Params& preprocessing) {
  const auto allAre = [&](const char* key, double value) {
    return std::ranges::count(preprocessing.Numbers(key), value) == std::ssize(preprocessing.Numbers(key));
  };
  return preprocessing.Number("divide_by") != 1 || !allAre("mean", 0) || !allAre("std", 1);
}

}  // namespace

const Schema& PreprocessingSchema() {
  using enum Param::Type;
  static const Schema schema{
      "preprocess",
      "",
      {Param("size", Ints, "The model's input as [width, height].")
           .Items(2, 2)
           .Range(1, Limits::kPictureSide)
           .Required(),
       Param("color", Text, "The order of the channels.").OneOf({"rgb", "bgr", "gray"}).Default("rgb"),
       Param("fit", Text,
             "`letterbox` keeps the picture's proportions, and so does `center_crop`, which fills the input.")
           .OneOf({"letterbox", "stretch", "center_crop"})
           .Default("letterbox"),
       Param("crop_fraction", Number, "For `center_crop`: the share that it keeps, such as 0.875 for 224 of 256.")
           .Range(0.1, 1)
           .Default(1),
       Borrowed("letterbox", "interpolation"), Borrowed("letterbox", "align"), Borrowed("letterbox", "rounding"),
       Borrowed("letterbox", "value", "pad_value"), Borrowed("normalize", "divide_by"), Borrowed("normalize", "mean"),
       Borrowed("normalize", "std"),
       Param("layout", Text, "Channels first or last.").OneOf({"nchw", "nhwc"}).Default("nchw"),
       Param("element_type", Text, "The elements. `uint8` cannot be normalized.")
           .OneOf({"float32", "uint8"})
           .Default("float32"),
       Param("landmarks", Points, "For `by_landmarks`: where an object's keypoints belong in the input, in pixels.")}};
  return schema;
}

Size PreprocessedSize(const Params& preprocessing) {
  const Value::Numbers& size = preprocessing.Numbers("size");
  return {static_cast<int>(size[0]), static_cast<int>(size[1])};
}

Size UsedSize(const Params& preprocessing, const ImageDesc& picture) {
  const Size size = PreprocessedSize(preprocessing);
  if (preprocessing.Text("fit") != "letterbox") return size;
  const double aspect = picture.size.width * picture.pixelAspect / picture.size.height;
  return {static_cast<int>(std::min<double>(size.width, std::ceil(size.height * aspect))),
          static_cast<int>(std::min<double>(size.height, std::ceil(size.width / aspect)))};
}

Rect CenterOf(const Rect& part, double pixelAspect, const Params& preprocessing) {
  const Size size = PreprocessedSize(preprocessing);
  const double scale = preprocessing.Number("crop_fraction") *
                       std::min(part.width * pixelAspect / size.width, static_cast<double>(part.height) / size.height);
  const int width = std::clamp(static_cast<int>(std::lround(size.width * scale / pixelAspect)), 1, part.width);
  const int height = std::clamp(static_cast<int>(std::lround(size.height * scale)), 1, part.height);
  return {part.x + (part.width - width) / 2, part.y + (part.height - height) / 2, width, height};
}

std::vector<OperatorDesc> PreprocessingOperators(const Params& preprocessing, const ImageDesc& picture) {
  const Size size = PreprocessedSize(preprocessing);
  const bool letterbox = preprocessing.Text("fit") == "letterbox";
  OperatorDesc fit(
      letterbox ? "letterbox" : "resize",
      {{"width", size.width}, {"height", size.height}, {"interpolation", preprocessing.Text("interpolation")}});
  if (letterbox) {
    fit.SetAttribute("align", preprocessing.Text("align"))
        .SetAttribute("rounding", preprocessing.Text("rounding"))
        .SetAttribute("value", preprocessing.Numbers("pad_value"))
        .SetAttribute("pixel_aspect", picture.pixelAspect);
  }
  std::vector<OperatorDesc> operators{ConvertColorDesc(picture, PixelFormatNamed(preprocessing.Text("color")))};
  if (preprocessing.Text("fit") == "center_crop") {
    const Rect kept = CenterOf({0, 0, picture.size.width, picture.size.height}, picture.pixelAspect, preprocessing);
    operators.emplace_back("crop",
                           Params{{"x", kept.x}, {"y", kept.y}, {"width", kept.width}, {"height", kept.height}});
  }
  operators.push_back(fit);
  if (preprocessing.Text("element_type") == "float32") {
    operators.emplace_back("normalize", Params{{"divide_by", preprocessing.Number("divide_by")},
                                               {"mean", preprocessing.Numbers("mean")},
                                               {"std", preprocessing.Numbers("std")}});
  } else if (Normalizes(preprocessing)) {
    Fail(ErrorCode::InvalidArgument, "'divide_by', 'mean' and 'std' need the 'element_type' float32, not uint8");
  }
  if (preprocessing.Text("layout") == "nchw") operators.emplace_back("transpose");
  return operators;
}

TensorDesc PreprocessedDesc(const Params& preprocessing) {
  const ImageDesc anyPicture{{16, 16}};
  return ResolveChain(anyPicture.Planes(), PreprocessingOperators(preprocessing, anyPicture)).back().outputs[0];
}

}  // namespace MxBase
