// A plugin with one stage, which labels the objects that look big as near. nearness.yaml uses it.
#include "MxBase/MxBase.h"

namespace {

MxBase::StageFunction MakeNearness(const MxBase::Params& keys) {
  return [height = keys.Number("height")](MxBase::Result& frame, MxBase::StageCall&) {
    for (MxBase::Object& object : frame.objects) {
      if (object.box.Height() >= height * frame.size.height) object.label = "near";
    }
  };
}

}  // namespace

MXBASE_PLUGIN {
  using MxBase::Param;
  MxBase::RegisterStage(
      {.name = "nearness",
       .summary = "Labels tall objects as `near`.",
       .keys = {Param("height", Param::Type::Number, "As a fraction of the picture's.").Range(0, 1).Default(0.5)},
       .order = MxBase::CustomStage::Order::Parallel,
       .labels = {"near"},
       .make = MakeNearness});
}
