#include "MxBase/Ops/Cpu/PixelChain.h"

#include "MxBase/Ops/Cpu/PixelProgram.h"

namespace MxBase {

Fusion FusePixelChain(std::span<const OpProblem> chain) {
  PixelChainBuilder builder(PixelChainBuilder::Samples::BilinearOrNearest);
  Fusion fusion;
  std::string& refusal = fusion.offer.refusal;
  refusal = builder.Start(chain.front());
  if (refusal.empty()) refusal = PixelProgram::Refusal(builder.Chain().source);
  while (refusal.empty() && fusion.count < chain.size()) {
    refusal = builder.Add(chain[fusion.count]);
    if (refusal.empty()) ++fusion.count;
  }
  if (fusion.count > 0) fusion.offer.kernel = std::make_shared<PixelProgram>(builder.Chain());
  return fusion;
}

KernelVariant PixelChainVariant() {
  return {"simd", [](const OpProblem& problem) { return FusePixelChain({&problem, 1}).offer; }};
}

}  // namespace MxBase
