#pragma once

#include <array>
#include <string>

#include "MxBase/Ops/Normalize.h"
#include "MxBase/Ops/Resample.h"
#include "MxBase/Runtime/Image.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// What one pass over the pixels can do, in this order: convert color, crop, resize, pad, normalize, transpose.
struct PixelChain {
  ImageDesc source;
  PixelFormat target = PixelFormat::Gray;
  Placement placement;
  Size outputSize;
  bool toFloat = false;
  std::array<ChannelScale, 3> scales{};
  bool channelsFirst = false;

  /// Follows the scales so far with those of a normalize problem.
  void Normalize(const OpProblem& problem);
};

/// Each method takes one more operator into the chain and returns nothing, or returns why it cannot.
class PixelChainBuilder {
 public:
  enum class Samples { BilinearOrNearest, InAnyWay };

  explicit PixelChainBuilder(Samples samples) : samples_(samples) {}

  /// Only looks at the first operator's input: Add must follow.
  std::string Start(const OpProblem& first);
  std::string Add(const OpProblem& problem);

  const PixelChain& Chain() const { return chain_; }

 private:
  std::string AddColor(const OpProblem& problem);
  std::string AddPlacement(const OpProblem& problem);
  std::string AddNormalize(const OpProblem& problem);
  std::string AddConvert(const OpProblem& problem);
  std::string AddTranspose(const OpProblem& problem);

  Samples samples_;
  PixelChain chain_;
  bool convertedColor_ = false;
  bool resized_ = false;
  bool padded_ = false;
};

}  // namespace MxBase
