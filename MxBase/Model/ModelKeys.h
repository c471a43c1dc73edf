#pragma once

#include <vector>

#include "MxBase/Model/Cards/ModelCard.h"

// The keys with which stages and Model::Load say how to run a model and what to keep of its outputs.
namespace MxBase {

std::vector<Param> EngineParams();
/// The one that the keys name, or else the GPU's. Empty if the model is to decide. Throws if it cannot run there.
std::string EngineOf(const Params& keys, bool onGpu);

/// Those that mean something for one task, or with no task, all.
std::vector<Param> DecodeParams(std::optional<Task> task = {});

/// The ids that a label or a number stands for. Throws, with the nearest label, if there is none.
std::vector<int> ClassIdsOf(const std::string& typed, const ModelCard& card);
DecodeOptions DecodeOptionsOf(const Params& keys, const ModelCard& card, const std::string& stage);

}  // namespace MxBase
