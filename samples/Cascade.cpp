// Finds people, and then the face of each: cascade INPUT
#include <cstdio>

#include "MxBase/MxBase.h"

constexpr const char* kPipeline = R"(
stages:
  - {type: detect, name: people, model: yolox-nano, classes: [person]}
  - {type: detect, name: faces, model: yunet-320, within: [person], margin: 0.1, min_score: 0.6}
)";

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: cascade INPUT\n", stderr);
    return 2;
  }
  try {
    auto pipeline = MxBase::Pipeline::FromText(kPipeline, {.inputs = {argv[1]}});
    pipeline.OnResult([](const MxBase::Result& result) {
      for (const MxBase::Object& person : result.objects) {
        std::printf("%.2f s: person at %.0f,%.0f\n", result.time, person.box.x0, person.box.y0);
        for (const MxBase::Object& face : person.objects)
          std::printf("  face at %.0f,%.0f (%.2f)\n", face.box.x0, face.box.y0, face.score);
      }
    });
    return pipeline.Run().failed ? 1 : 0;
  } catch (const MxBase::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
