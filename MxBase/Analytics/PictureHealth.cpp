#include "MxBase/Analytics/PictureHealth.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <utility>

#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr Size kGrid{96, 54};
constexpr double kLookSeconds = 0.19;
constexpr double kRecoverySeconds = 1;
constexpr double kBlack = 0.12;
// Compression leaves bends of this many levels in the smoothest picture.
constexpr int kCodecRipple = 4;

struct Sample {
  std::vector<uint8_t> levels;
  /// These two go from 0 to 1, and leave out the extremes, such as a camera's own clock.
  double brightness = 0;
  double contrast = 0;
  double sharpness = 1;
};

Sample SampleOf(const Image& picture) {
  const ImageDesc& desc = picture.Desc();
  const PixelLayout& layout = LayoutOf(desc.format);
  const ComponentLayout& luma = layout.components[layout.yuv ? 0 : layout.componentCount / 2];  // Or green.
  const Tensor& plane = picture.Planes()[luma.plane];
  const uint8_t* pixels = plane.Data<uint8_t>() + luma.offset;
  const int64_t rowStep = plane.ByteStrides()[0];
  const auto [width, height] = desc.size;
  const int near = std::max(1, (std::min(width, height) + 180) / 360);
  const int far = std::min(4 * near, (std::min(width, height) - 1) / 2);

  // Blur takes away an edge's bend over a short distance, and leaves that over a long one. Cubes favor edges over
  // noise.
  const auto bend = [&](const uint8_t* at, int64_t distance, int ignored) {
    const double across =
        std::max(0, std::abs(at[-distance * luma.step] + at[distance * luma.step] - 2 * *at) - ignored);
    const double down = std::max(0, std::abs(at[-distance * rowStep] + at[distance * rowStep] - 2 * *at) - ignored);
    return across * across * across + down * down * down;
  };
  Sample sample;
  double fine = 0;
  double coarse = 0;
  for (int row = 0; row < kGrid.height; ++row) {
    const uint8_t* line = pixels + (far + row * (height - 2 * far) / kGrid.height) * rowStep;
    for (int column = 0; column < kGrid.width; ++column) {
      const uint8_t* at = line + (far + column * (width - 2 * far) / kGrid.width) * luma.step;
      sample.levels.push_back(*at);
      fine += bend(at, std::min(near, far), kCodecRipple);
      coarse += bend(at, far, 0);
    }
  }
  if (coarse > 0) sample.sharpness = std::cbrt(fine / coarse);

  const bool limited = layout.yuv && desc.range == ColorRange::Limited;
  auto level = [&, sorted = sample.levels](size_t percent) mutable {
    const auto place = sorted.begin() + sorted.size() * percent / 100;
    std::ranges::nth_element(sorted, place);
    return limited ? (*place - 16) / 219.0 : *place / 255.0;
  };
  sample.brightness = level(97);
  sample.contrast = sample.brightness - level(3);
  return sample;
}

}  // namespace

// The quietest real scene has noise, so a frozen one must repeat. But an encoder rounds it anew at each keyframe and
// then refines it, so it may repeat an earlier look rather than the last.
bool PictureHealth::StandsStill(std::vector<uint8_t> levels) {
  constexpr double kRepeat = 0.02 * kGrid.width * kGrid.height;
  constexpr double kFaintChange = 0.3;
  constexpr double kRepeatsPerChange = 3;
  constexpr size_t kLooksKept = 64;
  int change = INT_MAX;
  for (const std::vector<uint8_t>& before : looks_) {
    change = std::min(change, std::transform_reduce(before.begin(), before.end(), levels.begin(), 0, std::plus(),
                                                    [](int a, int b) { return std::abs(a - b); }));
    if (change < kRepeat) break;
  }
  looks_.push_front(std::move(levels));
  if (looks_.size() > kLooksKept) looks_.pop_back();
  if (change < kRepeat) {
    repeats_ = std::min(repeats_ + 1, 2 * kRepeatsPerChange);
    return true;
  }
  const double cost = kRepeatsPerChange * change / (kFaintChange * kGrid.width * kGrid.height);
  const bool excused = cost < kRepeatsPerChange && repeats_ >= cost;
  repeats_ = excused ? repeats_ - cost : 0;
  return excused;
}

std::vector<PictureHealth::Change> PictureHealth::Look(const Image& picture, double time, const Options& options) {
  nextLook_ = time + kLookSeconds;
  Sample sample = SampleOf(picture);
  std::vector<Change> changes;
  const auto judge = [&](Watch& watch, std::string_view problem, bool bad) {
    const bool raised = !watch.problem.empty();
    if (bad == raised) return watch.doubted.reset();
    if (!watch.doubted) watch.doubted = time;
    if (time - *watch.doubted < (raised ? kRecoverySeconds : options.minDuration) - 1e-6) return;
    changes.push_back({raised ? watch.problem : problem, raised,
                       raised ? *watch.doubted - watch.began : time - *watch.doubted, sample.contrast,
                       sample.sharpness});
    watch = {raised ? "" : problem, *watch.doubted};
  };
  auto& [covered, frozen, blurred] = watches_;
  const bool blank = sample.contrast < options.minContrast;
  const bool still = StandsStill(std::move(sample.levels));
  if (options.covered) judge(covered, sample.brightness < kBlack ? "black" : "covered", blank);
  if (blank) {
    // It neither moves nor has edges, and one alarm is enough.
    frozen.doubted = blurred.doubted = std::nullopt;
    return changes;
  }
  if (options.frozen) judge(frozen, "frozen", still);
  // A picture at the threshold must not raise one alarm after another.
  const double needed = options.minSharpness * (blurred.problem.empty() ? 1 : 1.1);
  if (options.blurred) judge(blurred, "blurred", sample.sharpness < needed);
  return changes;
}

bool PictureHealth::InDoubt() const {
  return std::ranges::any_of(watches_, [](const Watch& watch) { return watch.doubted.has_value(); });
}

void PictureHealth::Interrupt() {
  for (Watch& watch : watches_) watch.doubted.reset();
}

}  // namespace MxBase
