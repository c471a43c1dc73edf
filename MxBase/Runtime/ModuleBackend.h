#pragma once

#include <optional>

#include "MxBase/Runtime/KernelModule.h"

namespace MxBase {

/// A loaded binary. Destroying it unloads the code.
class ModuleBackend {
 public:
  struct Entry {
    std::string name;
    std::optional<uint64_t> tilingKey;
  };

  virtual ~ModuleBackend() = default;

  std::vector<Entry> entries;
  /// What errors call it. It is set above the back end.
  std::string label;
};

/// A launch that has been checked, with its block count filled in. The spans last only for the call that gets it.
struct LaunchConfig {
  LaunchOptions options;
  std::span<const std::byte> hostArguments;
  std::span<const KernelArguments::Slot> slots;
  /// The command's last input is the argument block, so that a replay rebinds it like any other tensor.
  bool deviceArguments = false;
};

}  // namespace MxBase
