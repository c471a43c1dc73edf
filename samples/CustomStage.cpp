// Adds a stage that raises an event for each new track, and prints the events: custom_stage VIDEO [MODEL]
#include <cstdio>
#include <set>

#include "MxBase/MxBase.h"

namespace {

// Each source gets a function of its own, so what that captures is the source's state.
MxBase::StageFunction MakeArrivals(const MxBase::Params& /*keys*/) {
  return [known = std::set<int64_t>()](MxBase::Result& frame, MxBase::StageCall& call) mutable {
    for (const MxBase::Object& object : frame.objects) {
      if (object.track && known.insert(*object.track).second)
        call.Raise("arrived", {{"track", *object.track}, {"label", object.label}});
    }
  };
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: custom_stage VIDEO [MODEL]\n", stderr);
    return 2;
  }
  try {
    MxBase::RegisterStage({.name = "arrivals", .events = {"arrived"}, .make = MakeArrivals});

    MxBase::PipelineOptions options;
    options.inputs = {argv[1]};
    if (argc > 2) options.overrides = {std::string("detect.model=") + argv[2]};
    auto pipeline = MxBase::Pipeline::FromText(
        "stages: [{type: detect, model: yolox-nano}, {type: track}, {type: arrivals}]", options);
    pipeline.OnResult([](const MxBase::Result& result) {
      for (const MxBase::ResultEvent& event : result.events) std::puts(ToJson(event, result).c_str());
    });
    return pipeline.Run().failed ? 1 : 0;
  } catch (const MxBase::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
