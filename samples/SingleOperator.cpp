// Describes one operator, prepares it once, and launches it on a stream with an input from the host.
#include <cstdio>
#include <vector>

#include "MxBase/MxBase.h"

int main() {
  using namespace std::chrono_literals;
  constexpr size_t kWidth = 1920;
  std::vector<uint8_t> ramp(1080 * kWidth * 3);
  for (size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<uint8_t>(i / 3 % kWidth * 256 / kWidth);

  try {
    MxBase::Stream stream(MxBase::Device::Default());
    MxBase::OperatorDesc desc("resize");
    desc.AddInputTensorDesc({1080, 1920, 3}, MxBase::DataType::UInt8)
        .AddOutputTensorDesc({360, 640, 3}, MxBase::DataType::UInt8)
        .BindHostInput(0, std::as_bytes(std::span(ramp)));
    const MxBase::OpLauncher resize(desc, stream.GetDevice());

    const MxBase::Tensor output = resize.Launch(stream, desc)[0];
    stream.Synchronize(10s);

    const std::vector<uint8_t> pixels = output.ToVector<uint8_t>();
    std::printf("resize (%s) gave %s, a ramp from %d to %d\n", resize.Variant().c_str(),
                MxBase::ToString(output.Desc()).c_str(), pixels.front(), pixels.back());
    return 0;
  } catch (const MxBase::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
