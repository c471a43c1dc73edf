// The `kernel` operator, through which a pipeline file alone can run a module's function.
#include "MxBase/Ops/ModuleKernel.h"

#include <charconv>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Runtime/KernelModule.h"

namespace MxBase {
namespace {

using enum Param::Type;

// The attribute is text, because a number would keep only 53 of its bits.
uint64_t TilingKey(const Params& attributes) {
  const std::string& typed = attributes.Text("tiling_key");
  std::string_view digits = Trim(typed);
  const bool hexadecimal = digits.starts_with("0x");
  if (hexadecimal) digits.remove_prefix(2);
  uint64_t key = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), key, hexadecimal ? 16 : 10);
  if (error != std::errc() || end != digits.data() + digits.size()) {
    Fail(ErrorCode::InvalidArgument, "'tiling_key' must be a whole number of up to 64 bits, not '{}'", typed);
  }
  return key;
}

std::vector<TensorDesc> InferOutputs(const OpProblem& problem) {
  if (problem.inputs.empty()) Fail(ErrorCode::InvalidArgument, "it takes at least 1 input, not 0");
  if (problem.attributes.Has("function") == problem.attributes.Has("tiling_key")) {
    Fail(ErrorCode::InvalidArgument, "it takes exactly one of 'function' and 'tiling_key'");
  }
  if (problem.attributes.Has("tiling_key")) TilingKey(problem.attributes);
  return {problem.inputs[0]};
}

Offer Prepare(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  const Device device = Device::Current();
  const KernelModule loaded = KernelModule::FromFile(attributes.Text("module"), device);
  const KernelFunction function = attributes.Has("function") ? loaded.Find(attributes.Text("function"))
                                                             : loaded.FindByTilingKey(TilingKey(attributes));
  const LaunchOptions options{.blocks = attributes.Int("blocks"),
                              .blockOffset = attributes.Int("block_offset"),
                              .scratchBytes = static_cast<size_t>(attributes.Int("scratch_bytes")),
                              .cooperative = attributes.Flag("cooperative"),
                              .timeLimit = ToDuration(attributes.Number("time_limit"))};
  return {function.Prepare(device, {.host = std::as_bytes(std::span(attributes.Numbers("arguments")))}, options)};
}

}  // namespace

Operator KernelOperator() {
  return {
      {"kernel",
       "Runs a function of a kernel module. The output is like the first input. Loading a module runs its code.",
       {Param("module", Text, "The module's file: for the CPU, a shared object.").IsPath().Required(),
        Param("function", Text, "The function's name."),
        Param("tiling_key", Text, "In place of `function`: its key, in decimal, or in hexadecimal after `0x`."),
        Param("arguments", Numbers, "The function gets them as an array of doubles.")
            .Items(0, std::numeric_limits<size_t>::max())
            .Default(Value::Numbers()),
        Param("blocks", Int, "How many blocks run. 0 means one for each worker.").AtLeast(0).Default(0),
        Param("block_offset", Int, "The index of the first block.").AtLeast(0).Default(0),
        Param("scratch_bytes", Int, "Private memory for each block.").Range(0, Limits::kBlockScratchBytes).Default(0),
        Param("cooperative", Flag, "All blocks run together, and may use the barrier.").Default(false),
        Param("time_limit", Number, "Seconds after which a launch fails. 0 means none.").AtLeast(0).Default(0)}},
      &InferOutputs,
      {{"reference", &Prepare}}};
}

}  // namespace MxBase
