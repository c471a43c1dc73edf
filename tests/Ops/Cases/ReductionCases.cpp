#include "tests/Ops/Cases/Cases.h"

namespace MxBase {

void AddReductionCases(Size /*size*/, std::vector<OpCase>& /*cases*/) {}

}  // namespace MxBase
