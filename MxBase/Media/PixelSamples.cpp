#include "MxBase/Media/PixelSamples.h"

#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/SingleOp/Launch.h"

#ifdef MXBASE_WITH_CUDA
#include "MxBase/Media/Cuda/PixelKernels.h"
#include "MxBase/Runtime/Cuda/CudaKernel.h"
#include "MxBase/Runtime/Cuda/CudaStatus.h"
#endif

namespace MxBase {
namespace {

// For both kernels, the inputs are the planes and then the places.
void GatherOnHost(const Command& command) {
  const int32_t* place = command.inputs.back().Data<int32_t>();
  for (uint8_t& sample : std::span(command.outputs[0].Data<uint8_t>(), command.outputs[0].Desc().ByteSize())) {
    const Tensor& plane = command.inputs[place[0]];
    sample = plane.Data<uint8_t>()[place[1] * plane.ByteStrides()[0] + place[2]];
    place += 3;
  }
}

#ifdef MXBASE_WITH_CUDA
class GatherOnGpu final : public CudaKernel {
 public:
  void Launch(const Command& command, CUstream_st* stream) const override {
    GpuPlanes picture;
    for (size_t i = 0; i + 1 < command.inputs.size(); ++i)
      picture.planes[i] = {command.inputs[i].Data<uint8_t>(), command.inputs[i].ByteStrides()[0]};
    const Tensor& samples = command.outputs[0];
    CheckCuda(GatherSamples(picture, command.inputs.back().Data<int32_t>(), samples.Data<uint8_t>(),
                            static_cast<int>(samples.GetShape()[0]), stream),
              "read samples of a picture");
  }
};
#endif

std::shared_ptr<const Kernel> GatherKernel([[maybe_unused]] const Device& device) {
#ifdef MXBASE_WITH_CUDA
  if (device.State().Backend().CudaOrdinal()) return std::make_shared<GatherOnGpu>();
#endif
  return MakeKernel(&GatherOnHost);
}

}  // namespace

std::vector<uint8_t> ReadSamples(const Image& picture, std::span<const std::array<int32_t, 3>> places, Stream& stream) {
  if (places.empty()) return {};
  const Device& device = stream.GetDevice();
  const Tensor table({{std::ssize(places), 3}, DataType::Int32}, device, {MemoryKind::Host});
  std::memcpy(table.Data(), places.data(), places.size_bytes());
  const Tensor samples({{std::ssize(places)}, DataType::UInt8}, device);
  Command command{GatherKernel(device), picture.Planes(), {samples}};
  command.inputs.push_back(table);
  SubmitStaged(stream, std::move(command));
  const Tensor read = OnHost({samples}, stream)[0];
  return {read.Data<uint8_t>(), read.Data<uint8_t>() + places.size()};
}

}  // namespace MxBase
