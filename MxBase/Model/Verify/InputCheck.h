#pragma once

#include "MxBase/Core/Mapping.h"
#include "MxBase/Model/Verify/Npy.h"
#include "MxBase/Model/Verify/Verdict.h"
#include "MxBase/Runtime/Image.h"

namespace MxBase {

struct InputCheck {
  /// Its fixes are keys of a card's `preprocess` section.
  Verdict verdict;
  /// That section with the fixes.
  Params preprocessing;
  Mapping pictureToInput;
  /// The user's tensor, in the layout and type of `preprocessing`.
  Tensor input;
};

/// Searches for the preprocessing that makes `array` of `picture`. Throws if `array` is no tensor of one picture.
InputCheck CheckInput(const Params& preprocessing, const Image& picture, const NpyArray& array, const Device& device);

}  // namespace MxBase
