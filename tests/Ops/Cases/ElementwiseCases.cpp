#include "tests/Ops/Cases/Cases.h"

namespace MxBase {

void AddElementwiseCases(Size /*size*/, std::vector<OpCase>& /*cases*/) {}

}  // namespace MxBase
