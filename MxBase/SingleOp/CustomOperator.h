#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "MxBase/Core/Params.h"
#include "MxBase/Runtime/KernelModule.h"

namespace MxBase {

/// An application's own operator. Once registered, it serves OpLauncher and `op` stages until the process ends.
struct CustomOperator {
  std::string name;
  /// Each attribute with its default, which also gives its type.
  std::vector<std::pair<std::string, Value>> attributes;
  /// Describes the outputs, and throws to refuse the inputs. If unset, there is one output, like the first input.
  std::function<std::vector<TensorDesc>(const std::vector<TensorDesc>& inputs, const Params& attributes)> outputs;
};

/// It runs on a worker, so it should not block, and on several at once for several launches. What it throws fails the
/// stream. Its tensors have gaps only between the indices of their first axis.
using HostFunction = std::function<void(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs,
                                        const Params& attributes)>;

/// Throws if the name is taken. Thread-safe.
void RegisterOperator(const CustomOperator& op, HostFunction function);
/// The function's arguments are the attributes' values as doubles, in the order declared. So no attribute is text, and
/// a list is always as long as its default.
void RegisterOperator(const CustomOperator& op, const KernelFunction& function, const LaunchOptions& options = {});

}  // namespace MxBase
