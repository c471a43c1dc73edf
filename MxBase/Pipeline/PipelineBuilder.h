#pragma once

#include "MxBase/Pipeline/Pipeline.h"

namespace MxBase {

/// Describes a pipeline in code, with the keys of a pipeline file. Texts are taken as they are, with no `${VARIABLE}`.
/// Points are one list of numbers: x, y, x, y.
class PipelineBuilder {
 public:
  PipelineBuilder& AddSource(const std::string& name, const Params& keys);
  PipelineBuilder& AddStage(const std::string& type, Params keys = {});

  /// Checks it, and throws, as Pipeline::FromText does.
  Pipeline Build(const PipelineOptions& options = {}) const;

 private:
  Value::Entries sources_;
  std::vector<Params> stages_;
};

}  // namespace MxBase
