#include "MxBase/Model/Preprocessing.h"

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
       Param("fit", Text, "`letterbox` keeps the picture's proportions.")
           .OneOf({"letterbox", "stretch"})
           .Default("letterbox"),
       Borrowed("letterbox", "interpolation"), Borrowed("letterbox", "align"), Borrowed("letterbox", "rounding"),
       Borrowed("letterbox", "value", "pad_value"), Borrowed("normalize", "divide_by"), Borrowed("normalize", "mean"),
       Borrowed("normalize", "std"),
       Param("layout", Text, "Channels first or last.").OneOf({"nchw", "nhwc"}).Default("nchw")}};
  return schema;
}

Size PreprocessedSize(const Params& preprocessing) {
  const Value::Numbers& size = preprocessing.Numbers("size");
  return {static_cast<int>(size[0]), static_cast<int>(size[1])};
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
  std::vector<OperatorDesc> operators{ConvertColorDesc(picture, PixelFormatNamed(preprocessing.Text("color"))), fit,
                                      OperatorDesc("normalize", {{"divide_by", preprocessing.Number("divide_by")},
                                                                 {"mean", preprocessing.Numbers("mean")},
                                                                 {"std", preprocessing.Numbers("std")}})};
  if (preprocessing.Text("layout") == "nchw") operators.emplace_back("transpose");
  return operators;
}

TensorDesc PreprocessedDesc(const Params& preprocessing) {
  const ImageDesc anyPicture{{16, 16}};
  return ResolveChain(anyPicture.Planes(), PreprocessingOperators(preprocessing, anyPicture)).back().outputs[0];
}

}  // namespace MxBase
