#include "tests/Ops/Cases/Cases.h"

#include <algorithm>

#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

void FillRandomly(const Tensor& tensor, std::mt19937& random) {
  // A prime, so that rows differ. Repeating it fills a large picture quickly.
  constexpr size_t kMostDrawn = 200003;
  const size_t count = tensor.Desc().ElementCount();
  const size_t drawn = std::min(count, kMostDrawn);
  WithElementType(tensor.Type(), [&]<typename T>(T) {
    T* data = tensor.Data<T>();
    std::generate_n(data, drawn, [&] {
      const auto bits = static_cast<uint32_t>(random());
      return std::is_integral_v<T> ? static_cast<T>(bits % 256) : static_cast<T>(bits * 0x1p-29 - 4);
    });
    for (size_t done = drawn; done < count; done += drawn)
      std::copy_n(data, std::min(drawn, count - done), data + done);
  });
}

}  // namespace

std::string OpCase::Label() const {
  std::string label = op;
  for (const TensorDesc& input : inputs) label += " " + ToString(input);
  for (const auto& [name, value] : attributes.All()) label += " " + name + "=" + value.ToString();
  return label;
}

OperatorDesc OpCase::Desc() const {
  OperatorDesc desc(op, attributes);
  for (const TensorDesc& input : inputs) desc.AddInputTensorDesc(input.shape, input.type);
  return desc;
}

std::vector<Tensor> OpCase::MakeInputs(std::mt19937& random) const {
  std::vector<Tensor> tensors;
  for (const TensorDesc& input : inputs) {
    FillRandomly(tensors.emplace_back(input, Device::Default(), AllocationOptions{MemoryKind::Host}), random);
  }
  if (edit) edit(tensors, random);
  return tensors;
}

std::vector<OpCase> AllCases(Size size) {
  std::vector<OpCase> cases;
  for (const auto add : {&AddElementwiseCases, &AddReductionCases, &AddLayoutCases, &AddImageCases}) add(size, cases);
  return cases;
}

#ifdef MXBASE_WITH_OPENCV
// In the order of DataType. OpenCV has no 64-bit integers, so those are only bits to it.
constexpr std::array kDepths{CV_8U, CV_32S, CV_64F, CV_16F, CV_32F};

decltype(OpCase::openCv) ThroughFloats(const decltype(OpCase::openCv)& work, DataType type) {
  if (!work) return nullptr;
  return [=](const std::vector<cv::Mat>& in, std::vector<cv::Mat>& out) {
    // Kept between calls, so that the benchmark times no allocation.
    static std::vector<cv::Mat> floats;
    static std::vector<cv::Mat> results(1);
    floats.resize(in.size());
    for (size_t i = 0; i < in.size(); ++i) in[i].convertTo(floats[i], CV_32F);
    work(floats, results);
    results[0].convertTo(out[0], kDepths.at(static_cast<size_t>(type)));
  };
}

std::vector<cv::Mat> MatsOf(const std::vector<Tensor>& tensors) {
  std::vector<cv::Mat> mats;
  for (const Tensor& tensor : tensors) {
    std::vector<int> extents(tensor.GetShape().begin(), tensor.GetShape().end());
    int channels = 1;
    if (extents.size() == 3) {
      channels = extents.back();
      extents.pop_back();
    }
    while (extents.size() < 2) extents.insert(extents.begin(), 1);
    mats.emplace_back(extents, CV_MAKETYPE(kDepths.at(static_cast<size_t>(tensor.Type())), channels), tensor.Data());
  }
  return mats;
}
#else
decltype(OpCase::openCv) ThroughFloats(const decltype(OpCase::openCv)& /*work*/, DataType /*type*/) {
  return nullptr;
}
#endif

}  // namespace MxBase
