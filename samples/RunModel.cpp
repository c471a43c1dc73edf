// Runs two models with no pipeline, the second on what the first finds: run_model IMAGE [DETECTOR [CLASSIFIER]]
#include <cstdio>

#include "MxBase/MxBase.h"

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: run_model IMAGE [DETECTOR [CLASSIFIER]]\n", stderr);
    return 2;
  }
  try {
    const MxBase::Image picture = MxBase::ReadImage(argv[1]);
    const auto detector = MxBase::Model::Load(argc > 2 ? argv[2] : "yolox-nano", {{"min_score", 0.5}});
    const auto classifier = MxBase::Model::Load(argc > 3 ? argv[3] : "squeezenet");

    const std::vector<MxBase::Object> objects = detector.Run(picture).objects;
    std::vector<MxBase::Box> boxes;
    boxes.reserve(objects.size());
    for (const MxBase::Object& object : objects) boxes.push_back(object.box);
    std::vector<MxBase::Findings> kinds = classifier.Run(picture, boxes);

    for (size_t i = 0; i < objects.size(); ++i) {
      for (const MxBase::ClassScore& kind : kinds[i].attributes.classes[classifier.Name()]) {
        std::printf("%s at %.0f,%.0f: %s (%.2f)\n", objects[i].label.c_str(), boxes[i].x0, boxes[i].y0,
                    kind.label.c_str(), kind.score);
      }
    }
  } catch (const MxBase::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
