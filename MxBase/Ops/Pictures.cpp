#include "MxBase/Ops/Pictures.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Runtime/Elements.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr std::array<std::string_view, 5> kBorderNames{"constant", "replicate", "reflect", "reflect_101", "wrap"};

}  // namespace

Border BorderOf(const OpProblem& problem) {
  Border border;
  if (problem.attributes.Has("border")) {
    const auto* name = std::ranges::find(kBorderNames, problem.attributes.Text("border"));
    border.mode = static_cast<Border::Mode>(name - kBorderNames.begin());
  }
  if (problem.attributes.Has("value")) border.value = PerChannel(problem, "value", problem.inputs[0].shape[2]);
  WithElementType(problem.inputs[0].type, [&]<typename T>(T) {
    for (double& value : border.value) value = static_cast<double>(SaturateTo<T>(value));
  });
  return border;
}

Param BorderParam(const char* fallback) {
  return Param("border", Param::Type::Text,
               "What lies to the left of `abc`: `value` (constant), `aaa` (replicate), `cba` (reflect), `cb` "
               "(reflect_101) or `abc` (wrap).")
      .OneOf({kBorderNames.begin(), kBorderNames.end()})
      .Default(fallback);
}

Param BorderValueParam() {
  return Param("value", Param::Type::Numbers, "The border: one value, or one for each channel.").Default(0);
}

Param SideParam(const char* name, const char* help) {
  return Param(name, Param::Type::Int, help).Range(1, Limits::kPictureSide);
}

const TensorDesc& OnlyPixels(const OpProblem& problem) {
  CheckArithmeticType(OnlyPicture(problem));
  return problem.inputs[0];
}

void CheckPictures(const OpProblem& problem, size_t count) {
  if (problem.inputs.size() != count) {
    Fail(ErrorCode::InvalidArgument, "it takes {} inputs, not {}", count, problem.inputs.size());
  }
  for (size_t i = 0; i < count; ++i) {
    const TensorDesc& input = problem.inputs[i];
    if (input.shape.Rank() != 3 || input.ElementCount() == 0) {
      Fail(ErrorCode::InvalidArgument, "input {} must be [rows,columns,channels] and not empty, not {}", i,
           ToString(input));
    }
    CheckPictureSize(input.shape[1], input.shape[0]);
  }
}

std::vector<uint8_t> SolidRow(const std::vector<double>& color, DataType type, size_t count) {
  const size_t pixelBytes = color.size() * SizeOf(type);
  std::vector<uint8_t> row(count * pixelBytes);
  if (row.empty()) return row;
  WithElementType(
      type, [&]<typename T>(T) { std::ranges::transform(color, reinterpret_cast<T*>(row.data()), &SaturateTo<T>); });
  for (size_t i = pixelBytes; i < row.size(); ++i) row[i] = row[i - pixelBytes];
  return row;
}

PictureView::PictureView(const Tensor& picture)
    : width(static_cast<int>(picture.GetShape()[1])),
      height(static_cast<int>(picture.GetShape()[0])),
      channels(static_cast<int>(picture.GetShape()[2])),
      rows_(picture),
      type_(picture.Type()) {}

double PictureView::Get(int x, int y, int channel) const {
  double value = 0;
  WithElementType(type_, [&]<typename T>(T) {
    value = static_cast<double>(reinterpret_cast<const T*>(rows_[y])[int64_t{x} * channels + channel]);
  });
  return value;
}

void PictureView::Set(int x, int y, int channel, double value) const {
  WithElementType(type_, [&]<typename T>(T) {
    reinterpret_cast<T*>(rows_[y])[int64_t{x} * channels + channel] = SaturateTo<T>(value);
  });
}

}  // namespace MxBase
