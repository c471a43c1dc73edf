#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

struct Command;

/// Work that has been prepared for one problem. It is immutable, so any number of streams can run it at once.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual size_t WorkspaceBytes() const { return 0; }
  virtual void Run(const Command& command) const = 0;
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
