#pragma once

#include "MxBase/Pipeline/Stage.h"

namespace MxBase {

/// A text file for each source, treated as the built-in outputs are: it overwrites no input and no other output, goes
/// on when it is rotated, pauses on a full disk, and is written outside the worker pool.
class TextOutput {
 public:
  /// Gives `type` the keys `path` and `if_exists`, and the traits of such a stage.
  static StageType Declare(StageType type, const std::string& defaultPath);

  explicit TextOutput(const StageSetup& setup);

  /// Adds to the file of the context's source. The first call makes the file, even with no text.
  void Write(std::string text, StageContext& context) const;
  /// At the source's end, to hear of a failure that only closing shows. The file is closed in any case.
  static void Close(StageContext& context);

 private:
  OutputPath& path_;
};

}  // namespace MxBase
