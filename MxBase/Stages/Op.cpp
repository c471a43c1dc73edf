#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

// The picture itself tells these.
bool ComesFromPicture(const Param& param) {
  return param.name == "from" || param.name == "matrix" || param.name == "range" || param.name == "pixel_aspect";
}

std::vector<Param> AttributesOf(const ConfigNode& stage) {
  const ConfigNode* name = stage.Find("op");
  if (name == nullptr) return {};
  std::vector<Param> params = Operators().Find(Trim(name->text)).schema.params;
  std::erase_if(params, &ComesFromPicture);
  return params;
}

class Op final : public Stage {
 public:
  explicit Op(const StageSetup& setup) : device_(setup.device), desc_(std::string(Trim(setup.keys.Text("op")))) {
    const Schema& schema = Operators().Find(desc_.Name()).schema;
    for (const auto& [key, value] : setup.keys.All()) {
      if (schema.Find(key) != nullptr) desc_.SetAttribute(key, value);
    }
  }

  std::vector<std::string> Describe(FrameShape& shape) override {
    const bool onPicture = shape.role == FrameShape::Tensors::None;
    const std::shared_ptr<const Plan> plan = onPicture ? PlanFor(shape.picture) : PlanFor(shape.tensors[0]);
    if (const auto picture = onPicture ? PictureAfter(shape.picture, *plan) : std::nullopt) {
      shape.picture = *picture;
    } else {
      shape.tensors.resize(std::max<size_t>(shape.tensors.size(), 1));
      shape.tensors[0] = plan->OutputDescs()[0];
      if (onPicture) shape.role = FrameShape::Tensors::ModelInput;
    }
    return plan->Report();
  }

  void Process(Frame& frame, StageContext& context) override {
    if (!frame.tensors.empty()) {
      const std::shared_ptr<const Plan> plan = PlanFor(frame.tensors[0].Desc());
      frame.tensors[0] = plan->Launch(context.GetStream(), {frame.tensors[0]})[0];
      frame.toTensor = frame.toTensor.Then(plan->GetMapping());
      return;
    }
    const std::shared_ptr<const Plan> plan = PlanFor(frame.picture.Desc());
    std::vector<Tensor> outputs = plan->Launch(context.GetStream(), frame.picture.Planes());
    const Mapping toOutput = frame.toPicture.Then(plan->GetMapping());
    if (const auto picture = PictureAfter(frame.picture.Desc(), *plan)) {
      frame.picture = Image(*picture, std::move(outputs));
      frame.toPicture = toOutput;
    } else {
      frame.tensors = std::move(outputs);
      frame.toTensor = toOutput;
    }
  }

 private:
  PixelFormat FormatAfter(const ImageDesc& picture) const {
    if (desc_.Name() == "convert_color") return PixelFormatNamed(desc_.Attributes().Text("to"));
    return LayoutOf(picture.format).yuv ? PixelFormat::Bgr : picture.format;
  }

  std::shared_ptr<const Plan> PlanFor(const ImageDesc& picture) {
    return plans_.For(device_, picture, [&] {
      const OperatorDesc convert = ConvertColorDesc(picture, FormatAfter(picture));
      if (desc_.Name() == "convert_color") return std::vector{convert};
      OperatorDesc desc = desc_;
      if (desc.Name() == "letterbox") desc.SetAttribute("pixel_aspect", picture.pixelAspect);
      return LayoutOf(picture.format).yuv ? std::vector{convert, desc} : std::vector{desc};
    });
  }

  std::shared_ptr<const Plan> PlanFor(const TensorDesc& tensor) {
    if (desc_.Name() == "convert_color")
      Fail(ErrorCode::InvalidArgument, "convert_color needs a picture, but gets a tensor");
    return plans_.For(device_, tensor, [&] { return std::vector{desc_}; });
  }

  // Nothing if the output is a tensor that can no longer be shown.
  std::optional<ImageDesc> PictureAfter(const ImageDesc& before, const Plan& plan) const {
    const TensorDesc& output = plan.OutputDescs()[0];
    if (output.type != DataType::UInt8 || desc_.Name() == "transpose") return std::nullopt;
    ImageDesc after{{static_cast<int>(output.shape[1]), static_cast<int>(output.shape[0])}, FormatAfter(before)};
    const bool setsProportions = desc_.Name() == "resize" || desc_.Name() == "letterbox";
    const bool swapsAxes = plan.GetMapping().xx == 0;
    if (!setsProportions) after.pixelAspect = swapsAxes ? 1 / before.pixelAspect : before.pixelAspect;
    return after;
  }

  Device device_;
  OperatorDesc desc_;
  PlanCache plans_;
};

}  // namespace

StageType OpStageType() {
  return {
      {"op",
       "Runs one operator, whose attributes are further keys. It acts on the model's input if there is one, and else "
       "on the picture, which becomes BGR first if it is YUV. Results stay in the source's pixels.",
       {Param("op", Param::Type::Text, "The operator; `mxpipe ops` lists them.").Required()}},
      &Create<Op>,
      {},
      &AttributesOf};
}

}  // namespace MxBase
