#include "MxBase/Model/Cards/TrialRun.h"

#include <opencv2/imgproc.hpp>

#include "MxBase/Runtime/Stream.h"

namespace MxBase {
namespace {

cv::Mat TestPicture(int width, int height) {
  constexpr int kLineHeight = 40;
  cv::Mat picture(height, width, CV_8U);
  for (int y = 0; y < height; ++y) picture.row(y) = 170 + 60.0 * y / height;
  for (int y = height / 3 + kLineHeight; y < 2 * height / 3; y += kLineHeight)
    cv::putText(picture, "The quick brown fox jumps over 13 dogs", {8, y - 10}, cv::FONT_HERSHEY_SIMPLEX, 0.9, 20, 2,
                cv::LINE_AA);
  return picture;
}

}  // namespace

std::vector<float> Answer::At(size_t axis, int64_t index) const {
  int64_t step = 1;
  for (size_t inner = axis + 1; inner < shape.Rank(); ++inner) step *= shape[inner];
  std::vector<float> chosen;
  for (int64_t first = index * step; first < std::ssize(values); first += step * shape[axis])
    chosen.insert(chosen.end(), values.begin() + first, values.begin() + first + step);
  return chosen;
}

std::vector<Answer> TrialRun(const NetworkSpec& spec, bool channelsLast, float zero, float unit) {
  const std::unique_ptr<Network> network = ReadNetwork("", spec);
  const Shape& shape = spec.picture.shape;
  const cv::Mat picture =
      TestPicture(static_cast<int>(shape[channelsLast ? 1 : 2]), static_cast<int>(shape[channelsLast ? 0 : 1]));
  const Device device = Device::Default();
  const Tensor input(network->Input(), device);
  for (size_t i = 0; i < input.Desc().ElementCount(); ++i) {
    const float level = picture.data[(channelsLast ? i / shape[2] : i) % picture.total()];
    input.Data<float>()[i] = (level - zero) / unit;
  }
  std::vector<Tensor> outputs;
  for (const Port& port : network->Outputs()) outputs.emplace_back(port.desc, device);
  const Command command{network->Compile("fp32", 1), {input}, outputs};
  command.kernel->Run(command);

  std::vector<Answer> answers;
  for (const Port& port : network->OutputsOfOne()) {
    const float* values = outputs[answers.size()].Data<float>();
    answers.push_back({port.desc.shape, {values, values + port.desc.ElementCount()}});
  }
  return answers;
}

}  // namespace MxBase
