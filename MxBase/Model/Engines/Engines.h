#pragma once

#include <span>

#include "MxBase/Model/Engines/Network.h"

namespace MxBase {

/// A library that runs models. Its errors leave it to the caller to name the file.
struct Engine {
  std::string name;
  /// Whether it is there, and can be loaded.
  bool (*loads)();
  ModelFileInfo (*inspect)(const std::filesystem::path& weights);
  std::unique_ptr<Network> (*read)(const NetworkSpec& spec);
  /// Null unless it can run on a GPU. It throws, saying what to install, if this copy cannot.
  void (*checkGpu)() = nullptr;
};

/// The default is the first that supports the model. On a GPU it is the first that runs there.
std::span<const Engine> Engines();
/// Throws, with the nearest name, if there is none.
const Engine& FindEngine(std::string_view name);
std::vector<std::string> EngineNames();

/// What the table is made of.
ModelFileInfo InspectNatively(const std::filesystem::path& weights);
std::unique_ptr<Network> ReadNatively(const NetworkSpec& spec);
ModelFileInfo InspectWithOpenVino(const std::filesystem::path& weights);
std::unique_ptr<Network> ReadWithOpenVino(const NetworkSpec& spec);
bool OnnxRuntimeLoads();
void CheckCudaProvider();
ModelFileInfo InspectWithOnnxRuntime(const std::filesystem::path& weights);
std::unique_ptr<Network> ReadWithOnnxRuntime(const NetworkSpec& spec);

}  // namespace MxBase
