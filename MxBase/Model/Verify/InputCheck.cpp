#include "MxBase/Model/Verify/InputCheck.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Model/Verify/LevelFit.h"
#include "MxBase/SingleOp/Launch.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {
namespace {

// All are root mean squares, in levels of 255. Two libraries that resize alike still round differently.
constexpr double kRoundingNoise = 0.5;
constexpr double kSame = 1;
// Beyond this even the means of blocks differ, so the cause is more than interpolation.
constexpr double kSameCoarsely = 3;

// Rows of `columns` become columns.
std::vector<float> Transposed(const std::vector<float>& values, size_t columns) {
  const size_t rows = values.size() / columns;
  std::vector<float> transposed(values.size());
  for (size_t i = 0; i < values.size(); ++i) transposed[i % columns * rows + i / columns] = values[i];
  return transposed;
}

// Either layout will do, since many exports transpose for themselves.
Pixels PixelsOf(const NpyArray& array) {
  const Shape axes = Squeezed(array.shape);
  const bool color = axes.Rank() == 3 && (axes[0] == 3 || axes[2] == 3);
  if ((!color && axes.Rank() != 2) || *std::ranges::max_element(axes) > Limits::kPictureSide || array.values.empty()) {
    Fail(ErrorCode::InvalidArgument,
         "'{}' has the shape {}, but the input for one picture is [1,C,H,W] or [1,H,W,C] with 1 or 3 channels",
         array.name, ToString(array.shape));
  }
  const bool planar = color && axes[0] == 3;
  const Size size{static_cast<int>(axes[planar ? 2 : 1]), static_cast<int>(axes[planar ? 1 : 0])};
  return {size, color ? 3 : 1, planar ? Transposed(array.values, array.values.size() / 3) : array.values};
}

Tensor TensorOf(const Pixels& pixels, const Params& preprocessing, const Device& device) {
  const std::vector<float> values =
      preprocessing.Text("layout") == "nchw" ? Transposed(pixels.values, pixels.channels) : pixels.values;
  Tensor tensor(PreprocessedDesc(preprocessing), device);
  if (tensor.Type() == DataType::Float32) {
    tensor.CopyFromHost(std::as_bytes(std::span(values)));
    return tensor;
  }
  std::vector<uint8_t> bytes;
  for (const float value : values) bytes.push_back(static_cast<uint8_t>(std::lround(std::clamp(value, 0.0F, 255.0F))));
  tensor.CopyFromHost(std::as_bytes(std::span(bytes)));
  return tensor;
}

struct Rendering {
  Pixels pixels;
  Mapping pictureToInput;
};

Rendering Render(const Params& preprocessing, const Image& picture, const Device& device) {
  const Params keys = With(preprocessing, {{"layout", "nhwc"}, {"element_type", "float32"}});
  const auto chain = ResolveChain(picture.Desc().Planes(), PreprocessingOperators(keys, picture.Desc()));
  Stream stream(device);
  const Tensor tensor = OnHost(Plan(device, chain).Launch(stream, picture.Planes()), stream)[0];
  return {{PreprocessedSize(keys), static_cast<int>(tensor.GetShape()[2]), tensor.ToVector<float>()}, MappingOf(chain)};
}

// In the levels of `preprocessing`, which made `ours`.
double Distance(const Pixels& ours, const Pixels& theirs, const Params& preprocessing) {
  double sum = 0;
  for (int channel = 0; channel < ours.channels; ++channel) {
    const double level = preprocessing.Number("divide_by") * OfChannel(preprocessing.Numbers("std"), channel);
    for (size_t i = channel; i < ours.values.size(); i += ours.channels) {
      const double difference = (ours.values[i] - theirs.values[i]) * level;
      sum += difference * difference;
    }
  }
  return std::sqrt(sum / static_cast<double>(ours.values.size()));
}

// The card with the size and the number of channels of `theirs`.
Params ShapedLike(Params card, const Pixels& theirs) {
  card.Set("size", Value::Numbers{static_cast<double>(theirs.size.width), static_cast<double>(theirs.size.height)});
  if ((card.Text("color") == "gray") == (theirs.channels == 1)) return card;
  card.Set("color", theirs.channels == 1 ? "gray" : "rgb");
  for (const char* key : {"mean", "std", "pad_value"}) card.Set(key, Value::Numbers{card.Numbers(key)[0]});
  return card;
}

// Within a group, the alternatives exclude each other.
std::vector<std::vector<Params>> Alternatives(const Params& card) {
  const Params asInCard{{"align", card.Text("align")},
                        {"rounding", card.Text("rounding")},
                        {"crop_fraction", card.Number("crop_fraction")}};
  std::vector<Params> fits{With(asInCard, {{"fit", "stretch"}})};
  for (const char* align : {"center", "top_left"}) {
    for (const char* rounding : {"nearest", "down"})
      fits.push_back(With(asInCard, {{"fit", "letterbox"}, {"align", align}, {"rounding", rounding}}));
  }
  // Those of torchvision and timm: 224 of 256, 236 or 232.
  for (const double share : {card.Number("crop_fraction"), 1.0, 0.875, 0.9, 0.95, 0.9655})
    fits.push_back(With(asInCard, {{"fit", "center_crop"}, {"crop_fraction", share}}));
  std::vector<Params> colors;
  if (card.Text("color") != "gray") colors = {Params{{"color", "rgb"}}, Params{{"color", "bgr"}}};
  std::vector<Params> interpolations;
  for (const char* name : {"bilinear", "nearest", "area", "antialiased"})
    interpolations.push_back(Params{{"interpolation", name}});
  return {fits, colors, interpolations};
}

struct Candidate {
  Params keys;
  LevelFit fit;
  double cost = 0;
};

// Which pixels go where. The normalization is left out, since a straight line stands in for any.
Candidate BestGeometry(const Params& card, const Image& picture, const Pixels& theirs, const Device& device) {
  const auto attempt = [&](const Params& keys) {
    const Params plain{{"divide_by", 1}, {"mean", Value::Numbers{0}}, {"std", Value::Numbers{1}}};
    const Rendering ours = Render(With(keys, plain), picture, device);
    const Box box = Intersection(ours.pictureToInput(BoxAround(picture.Desc().size)), BoxAround(theirs.size));
    const auto whole = [](float value) { return static_cast<int>(std::lround(value)); };
    const LevelFit fit =
        FitLevels(ours.pixels, theirs, {whole(box.x0), whole(box.y0), whole(box.Width()), whole(box.Height())});
    // A key is changed only if that explains more than noise would.
    const auto changes = static_cast<double>(Changes(card, keys).All().size());
    return Candidate{keys, fit, std::max(fit.error, kRoundingNoise) * (1 + 0.02 * changes)};
  };
  Candidate best = attempt(card);
  for (bool improved = true; improved;) {
    improved = false;
    for (const std::vector<Params>& group : Alternatives(card)) {
      for (const Params& alternative : group) {
        if (best.cost <= kRoundingNoise) return best;
        Candidate next = attempt(With(best.keys, alternative));
        if (next.cost >= best.cost) continue;
        best = std::move(next);
        improved = true;
      }
    }
  }
  return best;
}

std::vector<Verdict::Cause> CausesOf(const Params& fixes, const Params& card) {
  static const std::vector<std::pair<std::string, std::vector<std::string>>> keysOfCause{
      {"size", {"size"}},
      {"channel order", {"color"}},
      {"scale", {"divide_by", "std", "element_type"}},
      {"mean", {"mean"}},
      {"fit", {"fit", "crop_fraction"}},
      {"pad position", {"align", "rounding"}},
      {"pad value", {"pad_value"}},
      {"interpolation", {"interpolation"}}};
  std::vector<Verdict::Cause> causes;
  for (const auto& [cause, keys] : keysOfCause) {
    std::vector<std::string> details;
    for (const std::string& key : keys) {
      if (!fixes.Has(key)) continue;
      details.push_back(fmt::format("your '{}' is {}, the card's is {}", key, AsYaml(fixes.All().at(key)),
                                    AsYaml(card.All().at(key))));
    }
    if (!details.empty()) causes.push_back({cause, Join(details, "; ")});
  }
  return causes;
}

// A picture without color or contrast hides mistakes.
void CheckTelling(const Params& keys, const Image& picture, const Device& device, Verdict& verdict) {
  const Params plain{{"fit", "stretch"}, {"divide_by", 1}, {"mean", Value::Numbers{0}}, {"std", Value::Numbers{1}}};
  const Pixels levels = Render(With(keys, plain), picture, device).pixels;
  if (std::isinf(FitLevels(levels, levels, {0, 0, levels.size.width, levels.size.height}).error))
    Fail(ErrorCode::InvalidArgument, "the picture is too plain to tell scale from mean; use a photograph");
  bool gray = levels.channels == 3;
  for (size_t i = 0; gray && i < levels.values.size(); i += 3)
    gray = std::abs(levels.values[i] - levels.values[i + 2]) < 2;
  if (gray) verdict.notes.emplace_back("The picture has no color, so it does not test the channel order.");
}

}  // namespace

InputCheck CheckInput(const Params& preprocessing, const Image& picture, const NpyArray& array, const Device& device) {
  const Pixels theirs = PixelsOf(array);
  const Params shaped = ShapedLike(preprocessing, theirs);
  Verdict verdict;
  CheckTelling(shaped, picture, device, verdict);
  const Candidate best = BestGeometry(shaped, picture, theirs, device);
  const bool recognized = best.fit.coarseError <= kSameCoarsely;
  Params keys = recognized ? With(best.keys, NormalizationFor(best.fit, shaped)) : shaped;
  for (const char* key : {"divide_by", "mean", "std"}) {
    if (Changes(shaped, keys).Has(key)) keys.Set("element_type", "float32");
  }
  verdict.fixes = Changes(preprocessing, keys);
  verdict.causes = CausesOf(verdict.fixes, preprocessing);

  const Rendering fixed = Render(keys, picture, device);
  const double left = Distance(fixed.pixels, theirs, keys);
  if (Changes(preprocessing, shaped).All().empty()) {
    const double before = Distance(Render(shaped, picture, device).pixels, theirs, keys);
    verdict.summary = fmt::format("{:.2f} levels of 255 apart (root mean square)", before);
  } else {
    verdict.summary =
        fmt::format("yours is {}, ours {}", ToString(array.shape), ToString(PreprocessedDesc(preprocessing).shape));
  }
  if (!verdict.causes.empty()) verdict.summary += fmt::format("; {:.2f} levels with the lines below", left);

  if (!recognized) {
    verdict.causes.push_back({"unknown",
                              "no card makes this tensor of this picture. Is it the same picture, turned the same way "
                              "(we follow EXIF), without augmentation?"});
  } else if (left > kSame && best.fit.error > kSame) {
    verdict.causes.push_back(
        {"interpolation", fmt::format("yours is none that we have, such as bicubic, Lanczos or a shift by part of "
                                      "a pixel; '{}' comes closest",
                                      keys.Text("interpolation"))});
  } else if (left > kSame) {
    verdict.causes.push_back({"pad value", "yours lies outside the range of pixels, which no card can say"});
  }
  if (recognized && keys.Text("fit") == "letterbox" && !best.fit.padded)
    verdict.notes.emplace_back("The picture has the input's proportions, so it does not test the padding.");
  return {verdict, keys, fixed.pictureToInput, TensorOf(theirs, keys, device)};
}

}  // namespace MxBase
