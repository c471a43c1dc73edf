#pragma once

#include <string>

#include "MxBase/Pipeline/Settings.h"

// The reference pages, made from the registries. They are Markdown, so docs/ holds the same text.
namespace MxBase::Cli {

/// An empty name gives the list; "all" gives every page.
std::string StagesReference(const std::string& name);
std::string OperatorsReference(const std::string& name);
std::string PipelinesReference(const std::string& name);
std::string ModelsReference(const Settings& settings);
std::string DevicesReference(const Settings& settings);

}  // namespace MxBase::Cli
