#include "tests/Ops/Cases/Cases.h"

namespace MxBase {

void AddLayoutCases(Size /*size*/, std::vector<OpCase>& /*cases*/) {}

}  // namespace MxBase
