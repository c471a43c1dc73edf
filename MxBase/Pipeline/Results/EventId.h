#pragma once

#include <string>

#include "MxBase/Pipeline/Sources/Source.h"

namespace MxBase {

/// What sets one opening of a source apart. It is random for a live one. For files it is their name and size, so that
/// the same run gives the same ids.
std::string EventSeed(const SourceSpec& source);

/// `origin` tells the event from the source's others. Its content counts too, for runs with other settings.
std::string EventId(const std::string& seed, const std::string& origin, double time, const ResultEvent& event);

}  // namespace MxBase
