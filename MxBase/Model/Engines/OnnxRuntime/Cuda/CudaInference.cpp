#include "MxBase/Model/Engines/OnnxRuntime/Cuda/CudaInference.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Model/Engines/NetworkOutputs.h"
#include "MxBase/Model/Engines/OnnxRuntime/Cuda/ConvertElements.h"
#include "MxBase/Runtime/Cuda/CudaKernel.h"
#include "MxBase/Runtime/Cuda/GraphCache.h"
#include "MxBase/Runtime/Cuda/Handles.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/Stream.h"

namespace MxBase {
namespace {

static_assert(Shape::kMaxRank <= ElementArray::kMaxRank);

ElementKind KindOf(OrtType type) {
  switch (type) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8:
      return ElementKind::UInt8;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8:
      return ElementKind::Int8;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32:
      return ElementKind::Int32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64:
      return ElementKind::Int64;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16:
      return ElementKind::Float16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:
      return ElementKind::Float32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE:
      return ElementKind::Float64;
    default:
      Fail(ErrorCode::Unsupported, "ONNX's element type {} is not supported", static_cast<int>(type));
  }
}

ElementArray ArrayOf(void* data, OrtType type, const Shape& shape) {
  ElementArray array{data, KindOf(type), static_cast<int>(shape.Rank())};
  std::ranges::copy(shape, array.extents);
  return array;
}

// A session keeps to the stream that it was made with, while commands come on any. Events tie the two together.
class SessionStream {
 public:
  // It is a blocking stream, since binding an input that a CPU node reads copies it on CUDA's default stream.
  SessionStream() {
    cudaStream_t stream = nullptr;
    CheckCuda(cudaStreamCreateWithFlags(&stream, cudaStreamDefault), "make a stream for a model");
    stream_.reset(stream);
    cudaEvent_t event = nullptr;
    CheckCuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "make an event for a model");
    event_.reset(event);
  }

  cudaStream_t Get() const { return stream_.get(); }
  void Follow(cudaStream_t other) const { Order(other, Get()); }
  void Precede(cudaStream_t other) const { Order(Get(), other); }

 private:
  // A wait is for the event as it stands at the call, so one event serves for all.
  void Order(cudaStream_t first, cudaStream_t second) const {
    CheckCuda(cudaEventRecord(event_.get(), first), "order a model's work");
    CheckCuda(cudaStreamWaitEvent(second, event_.get(), cudaEventWaitDefault), "order a model's work");
  }

  StreamHandle stream_;
  CudaHandle<cudaEvent_t, cudaEventDestroy> event_;
};

class GpuMemory final : public OnnxMemory {
 public:
  GpuMemory(Device gpu, cudaStream_t stream)
      : gpu_(std::move(gpu)),
        stream_(stream),
        info_(OrtMake(Ort().ReleaseMemoryInfo, Ort().CreateMemoryInfo, "Cuda", OrtDeviceAllocator,
                      gpu_.State().Backend().CudaOrdinal().value_or(0), OrtMemTypeDefault)) {}

  const OrtMemoryInfo& Info() const override { return *info_; }

  OrtOwned<OrtValue> Convert(const Tensor& picture, const Shape& shape, OrtType type) override {
    const auto count = static_cast<int64_t>(picture.Desc().ElementCount());
    if (converted_.Empty()) converted_ = Tensor({{count, SizeOf(KindOf(type))}, DataType::UInt8}, gpu_);
    CheckCuda(ConvertElements(ArrayOf(picture.Data(), OrtTypeOf(picture.Type()), shape),
                              ArrayOf(converted_.Data(), type, shape), stream_),
              "convert a model's input");
    return OrtMake(Ort().ReleaseValue, Ort().CreateTensorWithDataAsOrtValue, info_.get(), converted_.Data<void>(),
                   converted_.Desc().ByteSize(), shape.begin(), shape.Rank(), type);
  }

  // The session may use the value's memory again only later on the same stream, so nothing need wait here.
  void CopyOut(OrtValue& value, const Tensor& output) override {
    const Shape& room = output.GetShape();
    const Shape have = ShapeWithin(ShapeOf(value), room);
    CheckCuda(ConvertElements(ArrayOf(DataOf(value), TypeOf(value), have),
                              ArrayOf(output.Data(), OrtTypeOf(DataType::Float32), room), stream_),
              "convert a model's output");
  }

 private:
  Device gpu_;
  cudaStream_t stream_;
  OrtOwned<OrtMemoryInfo> info_;
  Tensor converted_;
};

class GpuInference final : public CudaKernel {
 public:
  GpuInference(const Device& gpu, const std::filesystem::path& weights, OnnxSession::Options options,
               const NetworkInputs& inputs, std::vector<bool> inPlace)
      : memory_(gpu, stream_.Get()), session_(Open(weights, std::move(options)), inputs, std::move(inPlace), memory_) {}

  void Launch(const Command& command, CUstream_st* stream) const override {
    stream_.Follow(stream);
    try {
      session_.Run(command);
    } catch (...) {
      // What was queued before the failure still uses the command's tensors.
      WarnIfCudaFailed(cudaStreamSynchronize(stream_.Get()), "finish a failed inference");
      throw;
    }
    stream_.Precede(stream);
  }

  // It allocates, and may run nodes on the CPU.
  bool CanBeCaptured() const override { return false; }

 private:
  std::shared_ptr<const OnnxSession> Open(const std::filesystem::path& weights, OnnxSession::Options options) const {
    options.cuda->stream = stream_.Get();
    return std::make_shared<OnnxSession>(weights, options);
  }

  SessionStream stream_;
  GpuMemory memory_;
  mutable BoundSession session_;  // A compiled network is on one stream at a time.
};

}  // namespace

std::shared_ptr<const Kernel> CompileForGpu(const Device& gpu, const std::filesystem::path& weights,
                                            OnnxSession::Options options, const NetworkInputs& inputs,
                                            std::span<const Port> outputs, std::vector<bool> inPlace) {
  const GpuScope scope(options.cuda->ordinal);
  const RecordingPause pause;  // The provider waits for the whole GPU as it starts, while other frames may be at work.
  const auto kernel = std::make_shared<GpuInference>(gpu, weights, std::move(options), inputs, std::move(inPlace));
  Command trial{kernel, {Tensor(inputs.batch, gpu)}};
  for (const Port& output : outputs) trial.outputs.emplace_back(output.desc, gpu);
  Stream stream(gpu);
  stream.Fill(trial.inputs[0], 0);
  stream.Submit(std::move(trial));
  stream.Synchronize();
  return kernel;
}

}  // namespace MxBase
