#pragma once

#include "MxBase/Ops/Color.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "tests/Ops/Chains.h"

// Seeded chains of operators on pictures.
namespace MxBase {

struct Problem {
  std::vector<Tensor> inputs;
  Chain chain;
  /// What one level of an 8-bit pixel comes to in the output, at most.
  double level = 1;
};

// The same seed gives the same problems with every standard library.
class ProblemMaker {
 public:
  explicit ProblemMaker(unsigned seed) : random_(seed) {}

  /// Operators in the order of one pass.
  Problem Fusable(PixelFormat format, ColorMatrix matrix, ColorRange range) {
    // From 31 on, even the rows of subsampled planes fill a vector.
    Start({{OneOf({31, 32, 33, 47, 64, 65, 127, 321}), OneOf({1, 2, 3, 9, 16, 23})}, format, matrix, range});
    AddColor();
    if (Sometimes()) AddCrop();
    const bool letterboxed = Sometimes();
    if (letterboxed || Sometimes()) AddScaling(letterboxed);
    if (!letterboxed && Sometimes()) AddPad();
    if (Sometimes()) AddNormalize();
    if (Sometimes()) Add("convert", {{"to", "float32"}});
    if (Sometimes()) Add("transpose", {});
    return problem_;
  }

  /// Operators in any order, on pictures of any width.
  Problem Jumbled() {
    Start({{Between(1, 48), Between(1, 12)}, OneOf({PixelFormat::Gray, PixelFormat::Bgr})});
    for (int left = Between(1, 5); left > 0; --left) {
      const int choice = Between(0, 5);
      if (choice == 0) AddColor();
      if (choice == 1) AddCrop();
      if (choice == 2) AddScaling(Sometimes());
      if (choice == 3) AddPad();
      if (choice == 4) Add("pad", {});
      if (choice == 5) Add("flip", {});
    }
    if (Sometimes()) AddNormalize();
    if (Sometimes()) AddPad();
    if (Sometimes()) Add("transpose", {});
    if (Sometimes()) Add("convert", {{"to", "float32"}});
    return problem_;
  }

 private:
  int Between(int lowest, int highest) { return lowest + static_cast<int>(random_() % (highest - lowest + 1)); }
  bool Sometimes() { return Between(0, 1) == 1; }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  Value::Numbers ForEachChannel(int lowest, int highest) {
    Value::Numbers values(LayoutOf(picture_.format).componentCount);
    for (double& value : values) value = Between(lowest, highest);
    return values;
  }

  void Start(const ImageDesc& source) {
    picture_ = source;
    if (source.format == PixelFormat::Yuyv || source.format == PixelFormat::Uyvy) {
      picture_.size.width += source.size.width % 2;
    }
    problem_ = {Noise(picture_.Planes(), random_)};
  }

  void Add(const char* name, Params attributes) { problem_.chain.emplace_back(name, std::move(attributes)); }

  void AddColor() {
    const PixelFormat target = OneOf({PixelFormat::Gray, PixelFormat::Rgb, PixelFormat::Bgr});
    problem_.chain.push_back(ConvertColorDesc(picture_, target));
    picture_.format = target;
  }

  void AddCrop() {
    const Size size{Between(1, picture_.size.width), Between(1, picture_.size.height)};
    Add("crop", {{"x", Between(0, picture_.size.width - size.width)},
                 {"y", Between(0, picture_.size.height - size.height)},
                 {"width", size.width},
                 {"height", size.height}});
    picture_.size = size;
  }

  void AddScaling(bool letterbox) {
    picture_.size = {OneOf({1, 2, 7, 15, 16, 17, 33, 70, picture_.size.width}),
                     OneOf({1, 5, 12, 31, picture_.size.height})};
    Add(letterbox ? "letterbox" : "resize", {{"width", picture_.size.width},
                                             {"height", picture_.size.height},
                                             {"interpolation", OneOf({"bilinear", "bilinear", "nearest"})}});
    if (!letterbox) return;
    problem_.chain.back().SetAttribute("value", ForEachChannel(-20, 300));
    problem_.chain.back().SetAttribute("align", OneOf({"center", "top_left"}));
  }

  void AddPad() {
    const std::array sides{Between(0, 3), Between(0, 3), Between(0, 3), Between(0, 3)};
    Add("pad", {{"left", sides[0]},
                {"right", sides[1]},
                {"top", sides[2]},
                {"bottom", sides[3]},
                {"value", ForEachChannel(0, 255)}});
    picture_.size.width += sides[0] + sides[1];
    picture_.size.height += sides[2] + sides[3];
  }

  void AddNormalize() {
    const double divisor = OneOf({1, 255});
    const Value::Numbers deviations = ForEachChannel(2, 4);
    Add("normalize", {{"divide_by", divisor}, {"mean", ForEachChannel(-3, 3)}, {"std", deviations}});
    problem_.level = 1 / (divisor * std::ranges::min(deviations));
  }

  std::mt19937 random_;
  ImageDesc picture_;
  Problem problem_;
};

inline std::string Describe(const Plan& plan) {
  std::string text;
  for (const std::string& line : plan.Report()) text += line + "\n";
  return text;
}

inline double LevelsOff(const Plan& plan, const Problem& problem) {
  return LargestDifference(Evaluate(plan, problem.inputs), EvaluateReference(problem.inputs, problem.chain)) /
         problem.level;
}

}  // namespace MxBase
