#include "MxBase/SingleOp/Tuner.h"

#include <algorithm>
#include <random>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Runtime/Elements.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/SingleOp/Launch.h"
#include "MxBase/SingleOp/TuningStore.h"

namespace MxBase {
namespace {

constexpr int kMostRuns = 10'000;

// Gentle slopes with some noise. On pure noise, variants that place a sample a little differently would all disagree.
Tensor MadeUp(const TensorDesc& desc, Stream& stream, std::minstd_rand& random) {
  const Tensor host(desc, stream.GetDevice(), {.memory = MemoryKind::Host});
  const Shape& shape = desc.shape;
  WithElementType(desc.type, [&]<typename T>(T) {
    T* values = host.Data<T>();
    for (int64_t i = 0; i < static_cast<int64_t>(desc.ElementCount()); ++i) {
      int64_t phase = 0;
      int64_t rest = i;
      for (size_t axis = shape.Rank(); axis-- > 0; rest /= shape[axis])
        phase += rest % shape[axis] * (shape[axis] <= 4 ? 70 : 3);
      const auto level = static_cast<double>(std::abs(phase % 480 - 240) + 1 + random() % 8);
      values[i] = SaturateTo<T>(std::is_integral_v<T> ? level : level / 64);
    }
  });
  Tensor tensor(desc, stream.GetDevice());
  stream.Copy(host, tensor);
  return tensor;
}

// Empty if they agree: within two levels, or half a percent of the largest value, in all but one element in a thousand.
std::string Disagreement(const Tensor& output, const Tensor& reference) {
  std::string text;
  WithElementType(output.Type(), [&]<typename T>(T) {
    const std::vector<T> found = output.ToVector<T>();
    const std::vector<T> expected = reference.ToVector<T>();
    double largest = 0;
    for (const T value : expected)
      largest =
          std::isfinite(static_cast<double>(value)) ? std::max(largest, std::abs(static_cast<double>(value))) : largest;
    const double tolerance = std::is_same_v<T, uint8_t> ? 2 : std::is_integral_v<T> ? 0 : largest / 200;
    size_t wrong = 0;
    for (size_t i = 0; i < found.size(); ++i) {
      const auto a = static_cast<double>(found[i]);
      const auto b = static_cast<double>(expected[i]);
      wrong += a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance ? 0 : 1;
    }
    if (wrong > found.size() / 1000)
      text = fmt::format("{} of its {} results differ from the reference's", wrong, found.size());
  });
  return text;
}

double MedianSeconds(const std::shared_ptr<const PreparedOp>& op, Stream& stream, const std::vector<Tensor>& inputs,
                     const std::vector<Tensor>& outputs, int runs) {
  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    LaunchOp(op, stream, inputs, outputs);
    stream.Synchronize();
    seconds.push_back(ToSeconds(std::chrono::steady_clock::now() - start));
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

}  // namespace

Tuning TuneProblem(const OpProblem& problem, const Device& device, int runs, std::vector<Tensor> inputs) {
  if (runs < 1 || runs > kMostRuns)
    Fail(ErrorCode::InvalidArgument, "tuning takes 1 to {} runs, not {}", kMostRuns, runs);
  const DeviceScope scope(device);
  StreamLease stream(device);
  std::minstd_rand random;
  for (size_t i = inputs.size(); i < problem.inputs.size(); ++i)
    inputs.push_back(MadeUp(problem.inputs[i], *stream, random));
  const std::vector<KernelVariant> variants = VariantsFor(device, *problem.op);
  const std::vector<Tensor> expected =
      LaunchOp(std::make_shared<PreparedOp>(device, problem, variants.back().name), *stream, inputs);

  Tuning tuning{ToString(problem)};
  for (const KernelVariant& variant : variants) {
    Tuning::Trial& trial = tuning.trials.emplace_back(Tuning::Trial{variant.name});
    if (const Offer offer = variant.prepare(problem); !offer.kernel) {
      trial.whySkipped = offer.refusal;
      continue;
    }
    try {
      const auto op = std::make_shared<const PreparedOp>(device, problem, variant.name);
      trial.onCpu = !op->chosen.whyOnCpu.empty();
      const std::vector<Tensor> outputs = LaunchOp(op, *stream, inputs);
      stream->Synchronize();
      for (size_t i = 0; i < outputs.size() && trial.whySkipped.empty(); ++i)
        trial.whySkipped = Disagreement(outputs[i], expected[i]);
      if (trial.whySkipped.empty()) trial.medianSeconds = MedianSeconds(op, *stream, inputs, outputs, runs);
    } catch (const Error& error) {
      Fail(error.Code(), "tuning {} stopped at the variant '{}': {}", tuning.problem, variant.name, error.what());
    }
  }
  const auto rank = [](const Tuning::Trial& trial) {
    return std::pair(!trial.whySkipped.empty(), trial.medianSeconds);
  };
  const Tuning::Trial& best = *std::ranges::min_element(tuning.trials, {}, rank);
  if (!best.whySkipped.empty())
    Fail(ErrorCode::Unsupported, "tuning {}: its reference gives other results each time", tuning.problem);
  tuning.winner = best.variant;
  StoreTunedVariant(device, problem, tuning.winner);
  return tuning;
}

Tuning Tune(const OperatorDesc& desc, const Device& device, int runs, std::vector<Tensor> inputs) {
  return TuneProblem(Resolve(desc), device, runs, std::move(inputs));
}

}  // namespace MxBase
