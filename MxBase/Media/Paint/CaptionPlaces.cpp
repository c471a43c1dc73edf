#include "MxBase/Media/Paint/CaptionPlaces.h"

namespace MxBase {
namespace {

bool Overlap(const Rect& a, const Rect& b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

}  // namespace

std::optional<Rect> CaptionPlaces::Take(const Rect& wanted, int reach) {
  const auto at = [&](int x, int y) {
    return Rect{std::max(0, std::min(x, picture_.width - wanted.width)) & ~1,
                std::max(0, std::min(y, picture_.height - wanted.height)) & ~1, wanted.width, wanted.height};
  };
  const Rect first = at(wanted.x, wanted.y);
  const Rect around{first.x - reach, first.y - reach, first.width + 2 * reach, first.height + 2 * reach};
  std::vector<Rect> neighbors;
  std::vector<Rect> places{first};
  for (const Rect& other : taken_) {
    if (!Overlap(other, around)) continue;
    neighbors.push_back(other);
    places.insert(places.end(), {at(first.x, other.y - first.height), at(first.x, other.y + other.height),
                                 at(other.x + other.width, first.y), at(other.x - first.width, first.y)});
  }
  const auto distance = [&](const Rect& place) { return std::abs(place.x - first.x) + std::abs(place.y - first.y); };
  std::ranges::stable_sort(places, {}, distance);
  for (const Rect& place : places) {
    if (distance(place) > reach) break;
    if (std::ranges::none_of(neighbors, [&](const Rect& other) { return Overlap(place, other); }))
      return taken_.emplace_back(place);
  }
  return std::nullopt;
}

}  // namespace MxBase
