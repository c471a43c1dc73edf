#pragma once

#include "MxBase/Pipeline/Result.h"
#include "MxBase/Pipeline/Summary.h"
#include "MxBase/Python/Binding.h"

// A row is a tuple of plain values, in the order of the fields of the Python class that is made from it.
namespace MxBase::Python {

nb::object Row(const std::vector<Object>& objects);
/// An empty tuple if there are none.
nb::object Row(const Attributes& attributes);
nb::object Row(const Findings& findings);
nb::object Row(const Params& params);
nb::object Row(const std::map<std::string, LineCount>& lines);
nb::object Row(const std::map<std::string, ZoneCount>& zones);
nb::object Row(const std::vector<SourceSummary>& sources);
nb::object Row(const Summary& summary);

std::vector<Object> ObjectsFrom(nb::handle rows);
Attributes AttributesFrom(nb::handle row);
Params ParamsFrom(const nb::dict& values);

/// Throws, with the choices, unless `name` is among them.
size_t IndexOf(const char* kind, const std::string& name, const std::vector<std::string>& names);

}  // namespace MxBase::Python
