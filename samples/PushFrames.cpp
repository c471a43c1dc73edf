// Pushes pictures of its own into a pipeline, and gets each one's result back: push_frames [MODEL]
#include <cstdio>
#include <future>
#include <vector>

#include "MxBase/MxBase.h"

int main(int argc, char** argv) {
  try {
    MxBase::PipelineOptions options;
    if (argc > 1) options.overrides = {std::string("detect.model=") + argv[1]};
    auto pipeline = MxBase::Pipeline::FromText(
        "{sources: {app: {push: true}}, stages: [{type: detect, model: yolox-nano}]}", options);
    pipeline.OnResult([](const MxBase::Result& result) { std::puts(MxBase::ToJson(result).c_str()); });
    std::future<MxBase::Summary> run = std::async(std::launch::async, [&] { return pipeline.Run(); });

    const MxBase::ImageDesc desc{{640, 480}, MxBase::PixelFormat::Bgr};
    std::vector<uint8_t> pixels;
    for (int i = 0; i < 3; ++i) {
      pixels.assign(size_t{640} * 480 * 3, static_cast<uint8_t>(100 + 50 * i));  // Your camera's picture goes here.
      pipeline.Push("app", MxBase::Image::Borrow(pixels.data(), desc),
                    {.time = i / 25.0, .tag = "picture " + std::to_string(i)});
    }
    pipeline.EndOfStream("app");
    return run.get().failed ? 1 : 0;
  } catch (const MxBase::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
