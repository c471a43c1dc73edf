#include "MxBase/Media/OpenCvCodecs.h"

#include <dlfcn.h>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Shipped.h"

namespace MxBase {

const OpenCvCodecs& LoadOpenCvCodecs() {
  static const auto* const codecs = [] {
    void* module = dlopen(ShippedModule("opencv_codecs.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* table = module != nullptr ? dlsym(module, "kMxBaseOpenCvCodecs") : nullptr;
    if (table == nullptr) Fail(ErrorCode::NotFound, "MxBase is not wholly installed: {}", dlerror());
    return static_cast<const OpenCvCodecs*>(table);
  }();
  return *codecs;
}

}  // namespace MxBase
