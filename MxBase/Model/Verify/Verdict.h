#pragma once

#include <string>
#include <vector>

#include "MxBase/Core/Params.h"

namespace MxBase {

/// How one step of ours compares with the user's.
struct Verdict {
  struct Cause {
    /// As in "channel order".
    std::string name;
    std::string detail;
  };

  /// What was measured.
  std::string summary;
  /// None if the two agree.
  std::vector<Cause> causes;
  /// The keys to change.
  Params fixes;
  std::vector<std::string> notes;
};

/// `keys`, with those of `changes` replaced.
Params With(Params keys, const Params& changes);
/// The keys of `keys` whose values are not those of `base`.
Params Changes(const Params& base, const Params& keys);
/// A number, a flag, a word or a list of numbers, as a card has it.
std::string AsYaml(const Value& value);

}  // namespace MxBase
