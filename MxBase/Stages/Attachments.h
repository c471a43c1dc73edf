#pragma once

#include <map>
#include <memory>
#include <string>

#include "MxBase/Analytics/Pacer.h"

// What only built-in stages hand to each other.
namespace MxBase {

class SharedModel;

/// Between detectors that may rest and the tracker, by the detector's name.
struct Resting {
  /// Those that have left the frame out.
  std::map<std::string, Rest, std::less<>> detectors;
  /// For the tracker to fill in.
  std::map<std::string, std::shared_ptr<TrackerOutlook>> outlooks;

  void Join(const Resting& other) {
    detectors.insert(other.detectors.begin(), other.detectors.end());
    outlooks.insert(other.outlooks.begin(), other.outlooks.end());
  }
};

/// The copy of a model, fitted to the pipeline, that the tensors are for or from. Null for the model as it is.
struct Specialized {
  SharedModel* model = nullptr;
};

}  // namespace MxBase
