#include "MxBase/Analytics/Tiles.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace MxBase {
namespace {

// Two views show the same object if its boxes agree this well where both can see.
constexpr float kLeastAgreement = 0.45F;
// A box that ends within this share of a tile's side from its edge may go on beyond it.
constexpr float kEdgeShare = 0.01F;
// A box that is smaller than this, next to the largest of its object, shows only a part.
constexpr float kLeastShare = 0.6F;

std::vector<std::pair<float, float>> SpansOf(int length, int count, double overlap) {
  count = std::min(count, length);
  const int side = std::min(length, static_cast<int>(std::ceil(length / (count - (count - 1) * overlap))));
  std::vector<std::pair<float, float>> spans;
  for (int i = 0; i < count; ++i) {
    const int start = count == 1 ? 0 : i * (length - side) / (count - 1);
    spans.emplace_back(start, start + side);
  }
  return spans;
}

struct Piece {
  Object* object;
  size_t view;
  bool cut;
  size_t group;
};

struct Link {
  float agreement;
  size_t first;
  size_t second;
};

bool IsCut(const Box& box, const Box& view, const Box& whole) {
  const float x = kEdgeShare * view.Width();
  const float y = kEdgeShare * view.Height();
  return (view.x0 > whole.x0 && box.x0 < view.x0 + x) || (view.x1 < whole.x1 && box.x1 > view.x1 - x) ||
         (view.y0 > whole.y0 && box.y0 < view.y0 + y) || (view.y1 < whole.y1 && box.y1 > view.y1 - y);
}

// `starts` gives each view's first piece.
std::vector<Link> LinksOf(const std::vector<Piece>& pieces, const std::vector<size_t>& starts,
                          std::span<const Box> views, bool acrossClasses) {
  std::vector<Link> links;
  for (size_t a = 0; a < views.size(); ++a) {
    for (size_t b = a + 1; b < views.size(); ++b) {
      const Box shared = Intersection(views[a], views[b]);
      for (size_t i = starts[a]; i < starts[a + 1] && shared.Area() > 0; ++i) {
        const Box first = Intersection(pieces[i].object->box, shared);
        for (size_t k = starts[b]; k < starts[b + 1] && first.Area() > 0; ++k) {
          if (!acrossClasses && pieces[i].object->classId != pieces[k].object->classId) continue;
          const float agreement = IntersectionOverUnion(first, Intersection(pieces[k].object->box, shared));
          if (agreement >= kLeastAgreement) links.push_back({agreement, i, k});
        }
      }
    }
  }
  std::ranges::stable_sort(links, std::greater(), &Link::agreement);
  return links;
}

// What one view has told apart stays apart.
std::vector<std::vector<size_t>> GroupsOf(std::vector<Piece>& pieces, const std::vector<Link>& links) {
  std::vector<std::vector<size_t>> groups;
  groups.reserve(pieces.size());
  for (size_t i = 0; i < pieces.size(); ++i) groups.push_back({i});
  for (const Link& link : links) {
    const size_t kept = pieces[link.first].group;
    std::vector<size_t>& other = groups[pieces[link.second].group];
    const auto sameView = [&](size_t a, size_t b) { return pieces[a].view == pieces[b].view; };
    if (std::ranges::find_first_of(groups[kept], other, sameView) != groups[kept].end()) continue;
    for (const size_t member : std::exchange(other, {})) {
      pieces[member].group = kept;
      groups[kept].push_back(member);
    }
  }
  std::erase_if(groups, [](const std::vector<size_t>& group) { return group.empty(); });
  return groups;
}

// The best piece that shows all of the object, or else the best with a box around all of them.
Object ObjectOf(std::vector<size_t> group, const std::vector<Piece>& pieces) {
  std::ranges::stable_sort(group, std::greater(), [&](size_t i) { return pieces[i].object->score; });
  Box around = pieces[group[0]].object->box;
  for (const size_t i : group) {
    const Box& box = pieces[i].object->box;
    around = {std::min(around.x0, box.x0), std::min(around.y0, box.y0), std::max(around.x1, box.x1),
              std::max(around.y1, box.y1)};
  }
  const auto whole = std::ranges::find_if(
      group, [&](size_t i) { return !pieces[i].cut && pieces[i].object->box.Area() >= kLeastShare * around.Area(); });
  const float score = pieces[group[0]].object->score;
  Object object = std::move(*pieces[whole != group.end() ? *whole : group[0]].object);
  object.score = score;
  if (whole == group.end() && std::exchange(object.box, around) != around) object.corners.reset();
  return object;
}

}  // namespace

std::vector<Box> TilesOf(Size picture, Size grid, double overlap) {
  std::vector<Box> tiles;
  for (const auto& [top, bottom] : SpansOf(picture.height, grid.height, overlap)) {
    for (const auto& [left, right] : SpansOf(picture.width, grid.width, overlap))
      tiles.push_back({left, top, right, bottom});
  }
  return tiles;
}

Size GridFor(Size picture, Size tile, double overlap) {
  const auto count = [&](int length, int side) {
    return 1 + static_cast<int>(std::ceil(std::max(length - side, 0) / (side * (1 - overlap))));
  };
  return {count(picture.width, tile.width), count(picture.height, tile.height)};
}

std::vector<Object> JoinViews(std::span<const Box> views, std::vector<Findings> found, bool acrossClasses) {
  std::vector<Piece> pieces;
  std::vector<size_t> starts{0};
  for (size_t view = 0; view < views.size(); ++view) {
    for (Object& object : found[view].objects)
      pieces.push_back({&object, view, IsCut(object.box, views[view], views[0]), pieces.size()});
    starts.push_back(pieces.size());
  }
  // Another tile has seen all of such a piece and more, so that one's word counts.
  const auto isSliver = [&](const Piece& piece) {
    const Box& box = piece.object->box;
    return piece.cut && std::ranges::any_of(views.subspan(1), [&](const Box& tile) {
             return Intersection(box, tile) == box && !IsCut(box, tile, views[0]);
           });
  };
  std::vector<Object> objects;
  for (const std::vector<size_t>& group : GroupsOf(pieces, LinksOf(pieces, starts, views, acrossClasses))) {
    if (!std::ranges::all_of(group, [&](size_t i) { return isSliver(pieces[i]); }))
      objects.push_back(ObjectOf(group, pieces));
  }
  std::ranges::stable_sort(objects, std::greater(), &Object::score);
  for (size_t i = 0; i < objects.size(); ++i) objects[i].number = static_cast<int>(i);
  return objects;
}

}  // namespace MxBase
