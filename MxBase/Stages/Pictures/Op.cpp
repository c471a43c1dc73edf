
#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/Pictures/OperatorStage.h"

namespace MxBase {
namespace {

using Draft = OperatorStage::Draft;

// The picture itself tells these.
bool ComesFromPicture(const Param& param) {
  return param.name == "from" || param.name == "matrix" || param.name == "range" || param.name == "pixel_aspect";
}

std::vector<Param> AttributesOf(const std::string& name) {
  Schema schema = Operators().Find(name).schema;
  if (schema.name == "convert_color" || schema.name == "letterbox") std::erase_if(schema.params, &ComesFromPicture);
  return schema.params;
}

void ConvertColor(PixelFormat format, Draft& draft) {
  ImageDesc desc = draft.picture.Desc();
  std::vector<Tensor> planes = draft.Launch(draft.picture.Planes(), {ConvertColorDesc(desc, format)}).first;
  desc.format = format;
  draft.picture = Image(desc, std::move(planes));
}

// Whether a result can still be shown.
bool IsPicture(const std::string& op, const std::vector<Tensor>& outputs, const Image& before) {
  if (outputs.size() != 1 || op == "transpose") return false;
  const auto& [shape, type] = outputs[0].Desc();
  return type == DataType::UInt8 && shape.Rank() == 3 && shape[2] == before.Planes()[0].GetShape()[2];
}

void LaunchOnPicture(OperatorDesc op, Draft& draft) {
  const std::string& name = op.Name();
  if (name == "convert_color") return ConvertColor(PixelFormatNamed(op.Attributes().Text("to")), draft);
  if (name == "letterbox") op.SetAttribute("pixel_aspect", draft.picture.Desc().pixelAspect);
  const Image before = draft.picture;
  if (LayoutOf(before.Desc().format).yuv) ConvertColor(PixelFormat::Bgr, draft);
  auto result = draft.Launch(draft.picture.Planes(), {op});
  if (!IsPicture(name, result.first, draft.picture)) {
    draft.picture = before;
    return draft.SetTensors(std::move(result));
  }
  ImageDesc after = draft.picture.Desc();
  after.size = {static_cast<int>(result.first[0].GetShape()[1]), static_cast<int>(result.first[0].GetShape()[0])};
  if (result.second.xx == 0) after.pixelAspect = 1 / after.pixelAspect;
  if (name == "resize" || name == "letterbox") after.pixelAspect = 1;
  draft.picture = Image(after, std::move(result.first));
  draft.toPicture = draft.toPicture.Then(result.second);
}

void LaunchOnTensor(const OperatorDesc& op, Draft& draft) {
  if (op.Name() == "convert_color")
    Fail(ErrorCode::InvalidArgument, "convert_color needs a picture, but gets a tensor");
  auto [outputs, mapping] = draft.Launch({draft.tensors[0]}, {op});
  draft.tensors.insert(draft.tensors.erase(draft.tensors.begin()), outputs.begin(), outputs.end());
  draft.toTensor = draft.toTensor.Then(mapping);
}

std::unique_ptr<Stage> CreateOp(const StageSetup& setup) {
  const Operator& definition = Operators().Find(Trim(setup.keys.Text("op")));
  if (definition.bendsLines)
    Fail(ErrorCode::Unsupported, "boxes cannot be taken back through {}, so it cannot be a stage",
         definition.schema.name);
  OperatorDesc op(definition.schema.name);
  for (const auto& [key, value] : setup.keys.All()) {
    if (definition.schema.Find(key) != nullptr) op.SetAttribute(key, value);
  }
  const auto launch = [op](Draft& draft) {
    draft.tensors.empty() ? LaunchOnPicture(op, draft) : LaunchOnTensor(op, draft);
  };
  return std::make_unique<OperatorStage>(setup.device, OperatorStage::Step{launch});
}

}  // namespace

StageType OpStageType() {
  return {
      {"op",
       "Runs one operator, whose attributes are further keys. It acts on the model's input if there is one, and else "
       "on the picture, which becomes BGR first if it is YUV. Neighboring `op` and `preprocess` stages are fused. "
       "Results stay in the source's pixels.",
       {Param("op", Param::Type::Text, "The operator; `mxpipe ops` lists them.").Required()}},
      {.staysOnStream = true, .needsPixels = true, .takesRepeats = true},
      &CreateOp,
      {},
      {},
      &AttributesOf};
}

}  // namespace MxBase
