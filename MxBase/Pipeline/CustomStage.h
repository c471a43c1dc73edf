#pragma once

#include <functional>
#include <string>
#include <vector>

#include "MxBase/Core/Param.h"
#include "MxBase/Pipeline/Result.h"
#include "MxBase/Runtime/Stream.h"

namespace MxBase {

/// What the pipeline offers a stage's function, until that returns.
class StageCall {
 public:
  virtual ~StageCall() = default;

  /// Adds an event to the frame. It gets its `id`, `source`, `time` and `timestamp` as any other does.
  virtual void Raise(const std::string& type, const Params& fields = {}) = 0;
  /// A BGR copy of the picture, which the host can read and change at once. Throws if the source has no pictures.
  virtual Image CopyPicture() = 0;
  /// For operators and models. The frame goes on when this stream's work is done.
  virtual Stream& GetStream() = 0;
};

/// It may change the objects and attributes, and replace the picture by one of the same size. The picture's own pixels
/// are shared, and may be YUV or on a GPU. What it throws fails that frame only.
using StageFunction = std::function<void(Result& frame, StageCall& call)>;

/// An application's own type of stage.
struct CustomStage {
  enum class Order {
    PerSource,  ///< Each source has its own function, which gets its frames in order and goes when it ends.
    Parallel,   ///< One function gets many frames at once, in any order.
  };

  /// What `type:` says in a pipeline file.
  std::string name;
  std::string summary{};
  std::vector<Param> keys{};
  Order order = Order::PerSource;
  /// Set it if the function waits for a lock, a file or the network. The stage then has a thread of its own, outside
  /// the worker pool, and takes one frame at a time.
  bool blocks = false;
  /// The types of event that it raises and the labels that it gives, so that other stages' keys may name them.
  std::vector<std::string> events{};
  std::vector<std::string> labels{};
  /// Gets the checked keys. It is called as the run starts or, for PerSource, before each source's first frame.
  std::function<StageFunction(const Params& keys)> make;
};

/// For every pipeline of the process; PipelineOptions::stages is for one. Throws if the name is taken. Thread-safe.
void RegisterStage(const CustomStage& stage);

}  // namespace MxBase
