#pragma once

#include "MxBase/Pipeline/Results/OutputPath.h"

namespace MxBase {

/// An output that gives each source files of its own, and gets its frames in order.
class SourceWriter : public Stage {
 public:
  Order GetOrder() const override { return Order::PerSource; }
  bool IsOutput() const override { return true; }

  std::vector<std::string> Describe(FrameShape&) override { return {path_.Description()}; }

  std::filesystem::path FileOf(const SourceSpec& source) const override { return path_.OnlyFileOf(source.name); }

  void Prepare(const RunSetup& setup) override { path_.Prepare(setup); }

  void Admit(const std::vector<const SourceSpec*>& sources) override {
    path_.Admit(sources);
    for (const SourceSpec* source : sources) path_.ClaimFirst(*source, source->name);
  }

 protected:
  /// `placeholders` are those that the path may hold besides {source}.
  explicit SourceWriter(const StageSetup& setup, std::vector<std::string> placeholders = {})
      : path_(setup, std::move(placeholders)) {}

  OutputPath path_;
};

}  // namespace MxBase
