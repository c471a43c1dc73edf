#include "MxBase/Model/Verify/OutputCheck.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/Predictor.h"
#include "MxBase/SingleOp/Launch.h"

namespace MxBase {
namespace {

// For Gap::overall. Rounding to 16 or 8 bits stays below it, and other weights do not.
constexpr double kRounding = 0.1;

struct Gap {
  double worst = 0;
  std::string where;
  /// The length of the difference over that of the values, in the output where that is largest.
  double overall = 0;
};

size_t PlaceOf(const NpyArray& array, size_t position, const std::vector<Port>& ports) {
  const auto named = std::ranges::find(ports, std::filesystem::path(array.name).stem().string(), &Port::name);
  if (named != ports.end()) return named - ports.begin();
  if (position < ports.size()) return position;
  Fail(ErrorCode::InvalidArgument, "'{}' is output number {}, but the model has only {}", array.name, position + 1,
       ports.size());
}

void CheckShape(const NpyArray& theirs, const Port& port, const std::vector<float>& ours) {
  const Shape& shape = port.desc.shape;
  if (Squeezed(theirs.shape) == Squeezed(shape)) return;
  // Where the data decide the length, ours is filled up with zeros.
  const auto differing = std::ranges::mismatch(theirs.shape, shape);
  if (theirs.shape.Rank() == shape.Rank() && theirs.values.size() < ours.size() &&
      std::equal(differing.in1 + 1, theirs.shape.end(), differing.in2 + 1) &&
      std::all_of(ours.begin() + std::ssize(theirs.values), ours.end(), [](float value) { return value == 0; })) {
    return;
  }
  Fail(ErrorCode::InvalidArgument,
       "'{}' has the shape {}, but the output '{}' has {}. Give the outputs in the model's order, or name each file "
       "after its output",
       theirs.name, ToString(theirs.shape), port.name, ToString(shape));
}

Gap GapBetween(const RawOutputs& outputs, const std::vector<NpyArray>& arrays) {
  Gap gap;
  for (size_t position = 0; position < arrays.size(); ++position) {
    const std::vector<float>& theirs = arrays[position].values;
    const size_t place = PlaceOf(arrays[position], position, outputs.ports);
    const Port& port = outputs.ports[place];
    const std::vector<float> ours = outputs.tensors[place].ToVector<float>();
    CheckShape(arrays[position], port, ours);
    if (const auto [share, i] = LargestGap(ours, theirs); share > gap.worst) {
      gap.worst = share;
      gap.where = fmt::format(", in '{}': yours {:.6g}, ours {:.6g}", port.name, theirs[i], ours[i]);
    }
    double differences = 0;
    double values = 1e-24;
    for (size_t i = 0; i < theirs.size(); ++i) {
      if (!std::isfinite(ours[i])) Fail(ErrorCode::Model, "our output '{}' holds NaN or infinity", port.name);
      const double difference = std::abs(static_cast<double>(ours[i]) - theirs[i]);
      differences += difference * difference;
      values += static_cast<double>(theirs[i]) * theirs[i];
    }
    gap.overall = std::max(gap.overall, std::sqrt(differences / values));
  }
  return gap;
}

// Nothing if this machine cannot run it so, or if that is the same run.
std::optional<Gap> GapWith(const Params& changes, const RawOutputs& first, const std::vector<NpyArray>& theirs,
                           const Rerun& rerun) {
  if (Changes(first.keys, changes).All().empty()) return std::nullopt;
  try {
    const RawOutputs second = rerun(changes);
    if (!Changes(first.keys, second.keys).All().empty()) return GapBetween(second, theirs);
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<Tensor> RunOnce(const Network& network, const std::string& precision, const Tensor& input) {
  Stream stream(input.GetDevice());
  const Tensor batch = GatherBatch(network, {&input, 1}, stream);
  return OnHost(
      LaunchNetwork(network, network.Compile(network.ResolvePrecision(precision), /*threads=*/1), batch, stream),
      stream);
}

std::pair<double, size_t> LargestGap(std::span<const float> ours, std::span<const float> theirs, double leastFloor) {
  double floor = leastFloor;
  for (const float value : theirs) floor = std::isnan(value) ? floor : std::clamp<double>(std::abs(value), floor, 1);
  std::pair<double, size_t> largest;
  for (size_t i = 0; i < theirs.size(); ++i) {
    if (ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]))) continue;
    const double share = std::abs(static_cast<double>(ours[i]) - theirs[i]) / (std::abs(theirs[i]) + floor);
    if (std::isnan(share)) return {HUGE_VAL, i};
    if (share > largest.first) largest = {share, i};
  }
  return largest;
}

Verdict CheckOutputs(const RawOutputs& ours, const std::vector<NpyArray>& theirs, const Rerun& rerun) {
  const Gap gap = GapBetween(ours, theirs);
  const std::string& engine = ours.keys.Text("engine");
  const std::string& precision = ours.keys.Text("precision");
  Verdict verdict{fmt::format("at most {:.3g}% apart with {} in {}{}", 100 * gap.worst, engine, precision,
                              gap.worst > kSameWithin ? gap.where : "")};
  if (gap.worst <= kSameWithin) {
    const std::optional<Gap> usual = GapWith({{"precision", "auto"}}, ours, theirs, rerun);
    if (usual && usual->worst > kSameWithin) {
      verdict.notes.push_back(fmt::format(
          "On this CPU a stage computes in bf16, which is up to {:.2g}% apart, unless it has 'precision: fp32'.",
          100 * usual->worst));
    }
    return verdict;
  }
  const Params exact{{"precision", "fp32"}};
  std::vector<Params> trials{exact};
  for (const std::string& other : EngineNames()) {
    if (other != engine) trials.push_back(With(exact, {{"engine", other}}));
  }
  for (const Params& changes : trials) {
    const std::optional<Gap> then = GapWith(changes, ours, theirs, rerun);
    if (!then || then->worst > kSameWithin) continue;
    verdict.fixes = Changes(ours.keys, changes);
    verdict.causes.push_back(
        {"precision",
         changes.Has("engine")
             ? fmt::format("{} rounds this model as your code does, and {} does not", changes.Text("engine"), engine)
             : fmt::format("we computed in {}; in fp32 the outputs are the same", precision)});
    return verdict;
  }
  if (gap.overall <= kRounding) {
    verdict.causes.push_back(
        {"precision", fmt::format("overall the outputs are only {:.2g}% apart, as when one side has 16 or 8 bits. Look "
                                  "for autocast or half() in your code, and for quantization in the export",
                                  100 * gap.overall)});
  } else {
    verdict.causes.push_back({"another model",
                              "the same input gives other outputs. Look for other weights, a missing eval(), or a "
                              "step such as softmax that only one side has"});
  }
  return verdict;
}

}  // namespace MxBase
