#pragma once

#include <string>

namespace MxBase::Cli {

/// A JSON Schema, draft 7, of a pipeline file. It has the stages and operators of the plugins loaded so far.
std::string PipelineJsonSchema();

}  // namespace MxBase::Cli
