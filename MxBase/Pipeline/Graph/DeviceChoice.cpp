#include "MxBase/Pipeline/Graph/DeviceChoice.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Pipeline/Graph/StageCatalog.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

bool IsGpu(const Device& device) {
  return device.State().Backend().CudaOrdinal().has_value();
}

// A key `device` of an application's stage is that stage's own affair.
bool StageAsks(const ConfigNode& stage) {
  const auto isItsType = [&](const StageType& type) { return type.schema.name == stage.TextOf("type"); };
  return Lowercase(stage.TextOf("device")) == "cuda" && std::ranges::any_of(BuiltInStageTypes(), isItsType);
}

bool SourceAsks(const SourceSpec& source) {
  return source.keys.Has("device") && source.keys.Text("device") == "cuda";
}

Device UsualDevice(const DeviceOptions& options) {
  if (options.workers == 0 && options.poolCapBytes == 0 && !options.checking) return Device::Current();
  return Device::Open(IsGpu(Device::Current()) ? Device::Current().Name() : "cpu", options);
}

}  // namespace

DeviceChoice::DeviceChoice(const DeviceOptions& options) : options(options), device(UsualDevice(options)) {}

void DeviceChoice::MoveToGpuIfAsked(const ConfigNode& stages, const std::vector<SourceSpec>& sources) {
  const bool asked = std::ranges::any_of(stages.children, &StageAsks) || std::ranges::any_of(sources, &SourceAsks);
  if (!asked || IsGpu(device)) return;
  try {
    device = Device::Open("cuda", options);
  } catch (const Error& error) {
    missingGpu.emplace(error.Code(), fmt::format("the pipeline has 'device: cuda': {}", error.what()));
  }
}

void DeviceChoice::CheckFurther(const std::vector<SourceSpec>& sources) const {
  const auto asking = std::ranges::find_if(sources, &SourceAsks);
  if (asking == sources.end() || IsGpu(ToRunOn())) return;
  Fail(ErrorCode::InvalidArgument,
       "'{}' has 'device: cuda', but the pipeline is on the CPU; give its decode stage that key", asking->name);
}

const Device& DeviceChoice::ToRunOn() const {
  if (missingGpu) throw Error(*missingGpu);
  return device;
}

}  // namespace MxBase
