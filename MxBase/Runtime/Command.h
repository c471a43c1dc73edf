#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

struct Command;

/// Indices of a tensor's first axis.
struct RowRange {
  int64_t begin = 0;
  int64_t end = 0;
};

/// Work that has been prepared for one problem. It is immutable, so any number of streams can run it at once.
class Kernel {
 public:
  /// What a part of the output depends on. Fusion runs neighbors tile by tile unless it is Whole.
  enum class Locality {
    Whole,
    /// The same element of each input, after broadcasting. Run takes its shapes from the command, whose tensors may be
    /// slices of those that it was prepared for. A last axis of up to 4096 is never cut.
    Elements,
    /// Some rows of each input. The kernel has one output, and implements the three methods for rows.
    Rows,
  };

  virtual ~Kernel() = default;
  virtual size_t WorkspaceBytes() const { return 0; }
  virtual void Run(const Command& command) const = 0;

  virtual Locality GetLocality() const { return Locality::Whole; }
  /// The axis of the output along which its rows lie. For inputs it is the first.
  virtual size_t RowAxis() const { return 0; }
  virtual RowRange RowsRead(size_t /*input*/, RowRange written) const { return written; }
  /// The tensors have their full shapes, but only the rows named, and those read for them, may be touched.
  virtual void RunRows(const Command& command, RowRange /*written*/) const { Run(command); }
};

/// One launch, as data: a kernel, its buffers and the small values that change from launch to launch.
struct Command {
  std::shared_ptr<const Kernel> kernel;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  Tensor workspace;
  std::array<std::byte, 16> arguments{};
};

/// A kernel that needs no workspace, from a callable that takes the Command.
template <typename Function>
std::shared_ptr<const Kernel> MakeKernel(Function function) {
  class FunctionKernel final : public Kernel {
   public:
    explicit FunctionKernel(Function body) : body_(std::move(body)) {}
    void Run(const Command& command) const override { body_(command); }

   private:
    Function body_;
  };
  return std::make_shared<FunctionKernel>(std::move(function));
}

}  // namespace MxBase
