#pragma once

// The times that docs/sleep.md promises.
namespace MxBase::Sleep {

/// A sleeping source looks at a frame this often, and at a keyframe as soon as it is nearly that far from the last.
constexpr double kLookSeconds = 1;
constexpr double kKeyframeSeconds = 0.9 * kLookSeconds;
/// With keyframes further apart, a source stays awake.
constexpr double kLongestSeconds = 20;

/// A live source's allowance to fall behind: what a second asleep adds, what a second awake takes, and the most.
constexpr double kSavedPerSecond = 10;
constexpr double kSpentPerSecond = 0.25;
constexpr double kMostSavedSeconds = 30;

constexpr double kLatestResultSeconds = kLongestSeconds + kMostSavedSeconds;

}  // namespace MxBase::Sleep
