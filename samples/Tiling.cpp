// Counts the objects in large pictures, with tiles and without: tiling INPUT
#include <cstdio>

#include "MxBase/MxBase.h"

constexpr const char* kPipeline = R"(
stages:
  - {type: detect, name: whole, model: yolox-nano}
  - {type: detect, name: tiled, model: yolox-nano, tiles: auto}
)";

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: tiling INPUT\n", stderr);
    return 2;
  }
  try {
    auto pipeline = MxBase::Pipeline::FromText(kPipeline, {.inputs = {argv[1]}});
    pipeline.OnResult([](const MxBase::Result& result) {
      int whole = 0;
      int tiled = 0;
      for (const MxBase::Object& object : result.objects) ++(object.stage == "tiled" ? tiled : whole);
      std::printf("%.2f s: %d without tiles, %d with\n", result.time, whole, tiled);
    });
    return pipeline.Run().failed ? 1 : 0;
  } catch (const MxBase::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
