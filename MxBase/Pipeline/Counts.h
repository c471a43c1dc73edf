#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace MxBase {

struct Crossings {
  int64_t in = 0;
  int64_t out = 0;
};

/// Since the source began or, where events are stored, since its first run.
struct LineCount : Crossings {
  std::map<std::string, Crossings> byLabel;
};

struct ZoneCount {
  int64_t count = 0;  ///< Those that are in it now.
  int64_t entered = 0;
};

}  // namespace MxBase
