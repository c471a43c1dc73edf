// Prints the objects in each frame of a video, an image or a folder: detect_objects INPUT [MODEL]
#include <cstdio>

#include "MxBase/MxBase.h"

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: detect_objects INPUT [MODEL]\n", stderr);
    return 2;
  }
  try {
    MxBase::PipelineOptions options;
    options.inputs = {argv[1]};
    if (argc > 2) options.overrides = {std::string("detect.model=") + argv[2]};
    auto pipeline = MxBase::Pipeline::FromText("stages: [{type: detect, model: yolox-nano}]", options);

    pipeline.OnResult([](const MxBase::Result& result) {
      for (const MxBase::Object& object : result.objects) {
        std::printf("%s at %.2f s: %s (%.2f) at %.0f,%.0f, %.0fx%.0f\n", result.source.c_str(), result.time,
                    object.label.c_str(), object.score, object.box.x0, object.box.y0, object.box.Width(),
                    object.box.Height());
      }
    });
    return pipeline.Run().failed ? 1 : 0;
  } catch (const MxBase::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
