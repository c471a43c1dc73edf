#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The cards and pipelines that come with the library. They are found from where the library lies, so that an
// installation can be moved.
namespace MxBase {

std::filesystem::path ShippedCards();
/// Only a package that leans on nothing of the system has this folder.
std::filesystem::path ShippedFonts();
/// A part of the library that is loaded on first use.
std::filesystem::path ShippedModule(const std::string& name);

std::vector<std::string> ShippedPipelineNames();
/// Throws, with the nearest name, if there is none.
std::filesystem::path ShippedPipeline(const std::string& name);
/// `reference` itself, unless it is a bare name that no file has: that stands for a shipped pipeline.
std::string FindPipeline(const std::string& reference);

}  // namespace MxBase
