// Reads YOLOX's outputs with a decoder of its own, and prints the results: custom_decoder INPUT CARD
// CARD is a copy of models/yolox-nano.yaml with `decoder: grid`.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "MxBase/MxBase.h"

namespace {

struct Cell {
  float x;
  float y;
  float stride;
};

std::vector<Cell> CellsOf(const MxBase::DecoderContext& context) {
  std::vector<Cell> cells;
  for (const double number : context.keys.Numbers("strides")) {
    const auto stride = static_cast<int>(number);
    for (int y = 0; y < context.input.height; y += stride) {
      for (int x = 0; x < context.input.width; x += stride)
        cells.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(stride)});
    }
  }
  return cells;
}

// A row for each cell: the box's center and size, how likely it holds anything, and how likely each class is.
MxBase::DecodeFunction MakeGridDecoder(const MxBase::DecoderContext& context) {
  const std::vector<Cell> cells = CellsOf(context);
  const int length = 5 + context.classes;
  if (context.classes == 0 || context.outputs.at(0).desc.shape != MxBase::Shape{1, std::ssize(cells), length})
    throw std::runtime_error("'grid' reads [1, cells, 5 + labels]; check the card's strides and labels");

  return [cells, length, minScore = context.minScore](std::span<const MxBase::Tensor> outputs) {
    std::vector<MxBase::Detection> found;
    const auto* next = outputs[0].Data<float>();
    for (const auto& [left, top, stride] : cells) {
      const float* row = std::exchange(next, next + length);
      if (row[4] < minScore) continue;
      const float* best = std::max_element(row + 5, row + length);
      const float x = left + row[0] * stride;
      const float y = top + row[1] * stride;
      const float halfWidth = std::exp(row[2]) * stride / 2;
      const float halfHeight = std::exp(row[3]) * stride / 2;
      found.push_back({.box = {x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight},
                       .score = row[4] * *best,
                       .classIndex = static_cast<int>(best - row - 5)});
    }
    return found;
  };
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: custom_decoder INPUT CARD\n", stderr);
    return 2;
  }
  try {
    using MxBase::Param;
    MxBase::PipelineOptions options;
    options.decoders = {
        {.name = "grid",
         .keys =
             {Param("strides", Param::Type::Ints, "The side of each grid's cells.").AtLeast(1).Default({8, 16, 32})},
         .make = MakeGridDecoder}};
    options.inputs = {argv[1]};
    options.overrides = {std::string("detect.model=") + argv[2]};
    auto pipeline = MxBase::Pipeline::FromText("stages: [{type: detect, precision: fp32}]", options);
    pipeline.OnResult([](const MxBase::Result& result) { std::puts(ToJson(result).c_str()); });
    return pipeline.Run().failed ? 1 : 0;
  } catch (const MxBase::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
