#pragma once

#include <optional>

#include "MxBase/Core/Config.h"
#include "MxBase/Pipeline/Sources/Source.h"

namespace MxBase {

/// Where a run keeps its pixels: on the GPU if a built-in stage or a source has `device: cuda`, or if a GPU is the
/// current device.
struct DeviceChoice {
  /// The device of a run that asks for no GPU.
  explicit DeviceChoice(const DeviceOptions& options);

  /// Where there is no GPU, the CPU stands in, so that the pipeline can still be checked.
  void MoveToGpuIfAsked(const ConfigNode& stages, const std::vector<SourceSpec>& sources);
  /// For sources that are added later.
  void CheckFurther(const std::vector<SourceSpec>& sources) const;
  /// Throws if it is only a stand-in.
  const Device& ToRunOn() const;

  DeviceOptions options;
  Device device;
  std::optional<Error> missingGpu;
};

}  // namespace MxBase
