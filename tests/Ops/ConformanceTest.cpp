// Every case of every operator, in every way that it can run, against the plain version and OpenCV.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>

#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/Elements.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/SingleOp/FusionScope.h"
#include "MxBase/SingleOp/Gpu.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "MxBase/SingleOp/Operator.h"
#include "tests/Ops/Cases/Cases.h"
#include "tests/Runtime/EachDevice.h"

namespace MxBase {
namespace {

enum class Mode { Direct, Replayed, Fused };
enum class Gaps { None, BetweenRows, BetweenElements };

constexpr std::array kModes{Mode::Direct, Mode::Replayed, Mode::Fused};
constexpr std::array<Size, 6> kSizes{{{1, 1}, {2, 7}, {17, 3}, {64, 2}, {67, 35}, {347, 4}}};
constexpr std::byte kUntouched{0x5A};

std::vector<Device> Devices() {
  static const std::vector devices{Device::Default(), Device::Open("cpu", {.checking = true})};
  return devices;
}

// An operator that changes nothing, for the one under test to be fused with.
Tensor PassOn(Stream& stream, const Tensor& input, const std::vector<Tensor>& outputs = {}) {
  OperatorDesc desc("convert", {{"to", ToString(input.Type())}});
  return OpLauncher(desc.AddInputTensorDesc(input.GetShape(), input.Type()), stream.GetDevice())
      .Launch(stream, {input}, outputs)[0];
}

void LaunchFused(Stream& stream, const OpLauncher& launcher, std::vector<Tensor> inputs,
                 const std::vector<Tensor>& outputs) {
  const FusionScope scope(stream);
  for (Tensor& input : inputs) input = PassOn(stream, input);
  std::vector<Tensor> results = launcher.Launch(stream, std::move(inputs));
  for (size_t i = 0; i < results.size(); ++i) PassOn(stream, std::exchange(results[i], {}), {outputs[i]});
}

// Captured on other tensors of the same layout, which are never filled.
void LaunchReplayed(Stream& stream, const OpLauncher& launcher, const std::vector<Tensor>& inputs,
                    const std::vector<Tensor>& outputs) {
  std::vector<CapturedGraph::Rebinding> rebindings;
  const auto standInsFor = [&](const std::vector<Tensor>& tensors) {
    std::vector<Tensor> standIns;
    for (const Tensor& tensor : tensors) {
      standIns.push_back(Tensor::Borrow(&rebindings, tensor.Desc(), stream.GetDevice(), tensor.ByteStrides()));
      rebindings.push_back({standIns.back(), tensor});
    }
    return standIns;
  };
  stream.BeginCapture();
  launcher.Launch(stream, standInsFor(inputs), standInsFor(outputs));
  stream.EndCapture().Replay(stream, rebindings);
}

void Launch(const Device& device, Mode mode, const OpLauncher& launcher, const std::vector<Tensor>& inputs,
            const std::vector<Tensor>& outputs) {
  StreamLease stream(device);
  if (mode == Mode::Direct) launcher.Launch(*stream, inputs, outputs);
  if (mode == Mode::Replayed) LaunchReplayed(*stream, launcher, inputs, outputs);
  if (mode == Mode::Fused) LaunchFused(*stream, launcher, inputs, outputs);
  stream->Synchronize();
}

// A view whose heap block ends with its last element. The pool rounds sizes up, which would hide overruns.
// A GPU gets a copy of the block, with a margin after it, so that its kernels see the gaps too.
struct ExactView {
  std::shared_ptr<std::vector<std::byte>> block;
  Tensor onGpu;
  Tensor tensor;

  ExactView(const TensorDesc& desc, const Device& device, Gaps gaps) {
    const auto size = static_cast<int64_t>(SizeOf(desc.type));
    Shape strides = desc.shape;
    int64_t stride = gaps == Gaps::BetweenElements ? 2 * size : size;
    int64_t bytes = size;
    for (size_t axis = desc.shape.Rank(); axis-- > 0;) {
      strides[axis] = axis == 0 && gaps == Gaps::BetweenRows ? stride + 3 * size : stride;
      bytes += (desc.shape[axis] - 1) * strides[axis];
      stride *= desc.shape[axis];
    }
    block = std::make_shared<std::vector<std::byte>>(desc.ByteSize() == 0 ? 0 : bytes, kUntouched);
    if (!device.State().Backend().CudaOrdinal()) {
      tensor = Tensor::Borrow(block->data(), desc, device, strides, block);
      return;
    }
    block->resize(block->size() + 64, kUntouched);
    tensor = onGpu = Tensor({{std::ssize(*block)}}, device);
    onGpu.CopyFromHost(*block);
    TensorInternals::Aim(tensor, desc, strides, 0);
  }

  // Erases the elements.
  bool GapsAreUntouched() const {
    const std::vector<std::byte> blank(block->size(), kUntouched);
    tensor.CopyFromHost(std::span(blank).first(tensor.Desc().ByteSize()));
    if (!onGpu.Empty()) onGpu.CopyToHost(*block);
    return *block == blank;
  }
};

using Bytes = std::vector<std::byte>;

Bytes BytesOf(const Tensor& tensor) {
  Bytes bytes(tensor.Desc().ByteSize());
  tensor.CopyToHost(bytes);
  return bytes;
}

std::vector<Bytes> Evaluate(const Device& device, Mode mode, const OpLauncher& launcher,
                            const std::vector<Tensor>& data, Gaps gaps) {
  std::vector<Tensor> inputs;
  for (const Tensor& tensor : data) {
    inputs.push_back(ExactView(tensor.Desc(), device, gaps).tensor);
    inputs.back().CopyFromHost(BytesOf(tensor));
  }
  std::vector<ExactView> views;
  std::vector<Tensor> outputs;
  for (const TensorDesc& desc : launcher.OutputDescs())
    outputs.push_back(views.emplace_back(desc, device, gaps).tensor);
  Launch(device, mode, launcher, inputs, outputs);
  std::vector<Bytes> results;
  for (const ExactView& view : views) {
    results.push_back(BytesOf(view.tensor));
    EXPECT_TRUE(view.GapsAreUntouched());
  }
  return results;
}

std::vector<double> Flatten(const std::vector<Bytes>& results, const std::vector<TensorDesc>& descs) {
  std::vector<double> values;
  for (size_t i = 0; i < results.size(); ++i) {
    WithElementType(descs[i].type, [&]<typename T>(T) {
      const auto* first = reinterpret_cast<const T*>(results[i].data());
      values.insert(values.end(), first, first + descs[i].ElementCount());
    });
  }
  return values;
}

testing::AssertionResult Agree(const std::vector<double>& actual, const std::vector<double>& expected,
                               const std::vector<TensorDesc>& descs, double tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values instead of " << expected.size();
  }
  const double* got = actual.data();
  const double* wanted = expected.data();
  for (size_t output = 0; output < descs.size(); ++output) {
    const bool relative = descs[output].type == DataType::Float16 || descs[output].type == DataType::Float32;
    for (size_t i = 0, count = descs[output].ElementCount(); i < count; ++i, ++got, ++wanted) {
      if (*got == *wanted || (std::isnan(*got) && std::isnan(*wanted))) continue;
      const double scale = relative ? std::max(1.0, std::abs(*wanted)) : 1;
      if (std::abs(*got - *wanted) / scale <= tolerance) continue;
      return testing::AssertionFailure() << "element " << i << " of output " << output << " is " << *got
                                         << ", but the reference has " << *wanted;
    }
  }
  return testing::AssertionSuccess();
}

#ifdef MXBASE_WITH_OPENCV
std::vector<double> EvaluateOpenCv(const OpCase& use, const std::vector<Tensor>& data, size_t outputCount) {
  std::vector<cv::Mat> outputs(outputCount);
  use.openCv(MatsOf(data), outputs);
  std::vector<double> values;
  for (const cv::Mat& output : outputs) {
    cv::Mat doubles;
    output.convertTo(doubles, CV_64F);
    const double* first = doubles.ptr<double>();
    values.insert(values.end(), first, first + doubles.total() * doubles.channels());
  }
  return values;
}
#endif

void CheckCase(const OpCase& use, const std::vector<int64_t>& targets) {
  std::mt19937 random(1);
  const std::vector<Tensor> data = use.MakeInputs(random);
  const OperatorDesc desc = use.Desc();
  const OpLauncher reference(desc, Device::Default(), "reference");
  const std::vector<TensorDesc>& descs = reference.OutputDescs();
  const std::vector<Bytes> exact = Evaluate(Device::Default(), Mode::Direct, reference, data, Gaps::None);
  const std::vector<double> expected = Flatten(exact, descs);
#ifdef MXBASE_WITH_OPENCV
  if (use.openCv) {
    ASSERT_TRUE(Agree(EvaluateOpenCv(use, data, descs.size()), expected, descs, use.openCvTolerance)) << "in OpenCV";
  }
#endif

  const OpProblem problem = Resolve(desc);
  for (const KernelVariant& variant : problem.op->variants) {
    for (const int64_t target : targets) {
      // These have no code of ours for each instruction set.
      if (target != targets.front() && (variant.name == "reference" || variant.name == "opencv")) continue;
      hwy::SetSupportedTargetsForTest(target);
      if (!variant.prepare(problem).kernel) continue;
      for (const Device& device : Devices()) {
        if (device != Device::Default() && target != targets.front()) continue;
        // Fusion leaves a variant alone if it was named.
        const OpLauncher usual(desc, device);
        const OpLauncher launcher = usual.Variant() == variant.name ? usual : OpLauncher(desc, device, variant.name);
        for (const Mode mode : kModes) {
          if (mode == Mode::Fused && usual.Variant() != variant.name) continue;
          for (const Gaps gaps : {Gaps::None, Gaps::BetweenRows, Gaps::BetweenElements}) {
            // The launcher packs these, so no kernel sees them.
            if (gaps == Gaps::BetweenElements && target != targets.front()) continue;
            const std::vector<Bytes> results = Evaluate(device, mode, launcher, data, gaps);
            if (results == exact) continue;
            ASSERT_TRUE(Agree(Flatten(results, descs), expected, descs, use.tolerance))
                << "variant " << variant.name << " on " << device.Description() << " with " << hwy::TargetName(target)
                << ", mode " << static_cast<int>(mode) << ", gaps " << static_cast<int>(gaps);
          }
        }
      }
    }
  }
}

// The kernel that a GPU chooses: its own wherever the operator has one, and else one that runs on the CPU.
void CheckForGpu(const Device& device, const std::string& op, bool emulates) {
  for (const Size size : kSizes) {
    for (const OpCase& use : AllCases(size)) {
      if (use.op != op) continue;
      std::mt19937 random(1);
      const std::vector<Tensor> data = use.MakeInputs(random);
      const OpLauncher reference(use.Desc(), Device::Default(), "reference");
      const std::vector<TensorDesc>& descs = reference.OutputDescs();
      const std::vector<Bytes> exact = Evaluate(Device::Default(), Mode::Direct, reference, data, Gaps::None);

      std::optional<GpuEmulation> emulation;
      if (emulates) emulation.emplace();
      const OpLauncher launcher(use.Desc(), device);
      ASSERT_EQ(launcher.Variant() == kCudaVariant, Operators().Find(op).prepareForGpu != nullptr) << use.Label();
      for (const auto& [mode, gaps] : {std::pair{Mode::Direct, Gaps::None},
                                       {Mode::Direct, Gaps::BetweenRows},
                                       {Mode::Direct, Gaps::BetweenElements},
                                       {Mode::Replayed, Gaps::None},
                                       {Mode::Fused, Gaps::BetweenRows}}) {
        const std::vector<Bytes> results = Evaluate(device, mode, launcher, data, gaps);
        if (results == exact) continue;
        ASSERT_TRUE(Agree(Flatten(results, descs), Flatten(exact, descs), descs, use.tolerance))
            << use.Label() << ", mode " << static_cast<int>(mode) << ", gaps " << static_cast<int>(gaps);
      }
    }
  }
}

class Conformance : public testing::TestWithParam<std::string> {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(Conformance, EveryVariantAgreesWithTheReference) {
  ASSERT_EQ(Operators().Find(GetParam()).variants.back().name, "reference");
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  size_t count = 0;
  for (const Size size : kSizes) {
    for (const OpCase& use : AllCases(size)) {
      if (use.op != GetParam()) continue;
      SCOPED_TRACE(use.Label());
      CheckCase(use, targets);
      ++count;
    }
  }
  EXPECT_GT(count, 0) << "every operator needs a case in tests/Ops/Cases";
}

TEST_P(Conformance, AGpusKernelsAgreeWhenTheHostRunsTheirThreads) {
  CheckForGpu(Device::Default(), GetParam(), /*emulates=*/true);
}

class GpuConformance : public OnGpu, public testing::WithParamInterface<std::string> {};

TEST_P(GpuConformance, AgreesWithTheReference) {
  CheckForGpu(Device::Current(), GetParam(), /*emulates=*/false);
}

// The sizes above fit one tile.
TEST_P(Conformance, ManyTilesGiveWhatOneDoes) {
  for (const OpCase& use : AllCases({61, 1203})) {
    if (use.op != GetParam()) continue;
    std::mt19937 random(1);
    const std::vector<Tensor> data = use.MakeInputs(random);
    const OpLauncher launcher(use.Desc(), Device::Default());
    const std::vector<Bytes> direct = Evaluate(Device::Default(), Mode::Direct, launcher, data, Gaps::None);
    const std::vector<Bytes> fused = Evaluate(Device::Default(), Mode::Fused, launcher, data, Gaps::None);
    const std::vector<TensorDesc>& descs = launcher.OutputDescs();
    EXPECT_TRUE(fused == direct || Agree(Flatten(fused, descs), Flatten(direct, descs), descs, use.tolerance))
        << use.Label();
  }
}

// `kernel` runs whatever a module holds, and has tests of its own.
std::vector<std::string> BuiltInNames() {
  std::vector<std::string> names;
  for (const Operator& op : Operators().operators) {
    if (op.schema.name != "kernel") names.push_back(op.schema.name);
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(Operators, Conformance, testing::ValuesIn(BuiltInNames()),
                         [](const auto& test) { return test.param; });
INSTANTIATE_TEST_SUITE_P(Operators, GpuConformance, testing::ValuesIn(BuiltInNames()),
                         [](const auto& test) { return test.param; });

TEST(OperatorCases, NameRegisteredOperators) {
  for (const OpCase& use : AllCases(kSizes.back())) EXPECT_NO_THROW(Resolve(use.Desc())) << use.Label();
}

}  // namespace
}  // namespace MxBase
