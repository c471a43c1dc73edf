#include "MxBase/Model/Engines/Native/Steps.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace MxBase::Native {
namespace {

// Where a copy puts its source: in runs, `pitch` floats apart.
struct Placement {
  int64_t run = 0;
  int64_t pitch = 0;
  size_t buffer = 0;
  int64_t offset = 0;
};

std::optional<Placement> PlacementOf(const Step& step, const std::vector<Buffer>& buffers) {
  const Map* map = std::get_if<Map>(&step.operation);
  if (map == nullptr || map->function != Function()) return std::nullopt;
  const Buffer& source = buffers[step.inputs[0].buffer];
  const Shape order = MemoryOrder(step.inputs[0]);
  const std::optional<View> from = Reshaped(Transposed(step.inputs[0], order), {source.floats});
  if (source.home != Buffer::Home::Arena || !from || (source.floats > 1 && from->strides[0] != 1)) return std::nullopt;
  const View to = Transposed(step.output, order);
  int64_t run = 1;
  for (size_t axis = to.shape.Rank(); axis-- > 0; run *= to.shape[axis]) {
    if (to.shape[axis] > 1 && to.strides[axis] != run) break;
  }
  const std::optional<View> runs = Reshaped(to, {source.floats / run, run});
  if (!runs) return std::nullopt;
  return Placement{run, run == source.floats ? run : runs->strides[0], to.buffer, to.offset};
}

// Nothing if the view steps from one run into the next.
std::optional<View> Moved(View view, const Placement& to) {
  int64_t least = view.offset % to.run;
  int64_t most = least;
  for (size_t axis = 0; axis < view.shape.Rank(); ++axis) {
    int64_t& stride = view.strides[axis];
    if (stride % to.run == 0) {
      stride = stride / to.run * to.pitch;
    } else {
      (stride < 0 ? least : most) += stride * (view.shape[axis] - 1);
    }
  }
  if (least < 0 || most >= to.run) return std::nullopt;
  view.offset = to.offset + view.offset / to.run * to.pitch + view.offset % to.run;
  view.buffer = to.buffer;
  return view;
}

bool Accepts(const Operation& operation, const View& view) {
  const auto is = [&]<typename Kind>(const Kind&) { return std::holds_alternative<Kind>(operation); };
  if (is(Map()) || is(Gather())) return true;
  return is(Convolve()) || is(Pool()) || is(Resize()) ? IsPicture(view) : IsUnbroken(view, view.shape.Rank() - 1);
}

}  // namespace

std::vector<View*> Step::Views() {
  std::vector<View*> views;
  for (View& input : inputs) views.push_back(&input);
  if (scores) views.push_back(&*scores);
  views.push_back(&output);
  return views;
}

bool IsUnbroken(const View& view, size_t axis) {
  return view.shape[axis] == 1 || view.strides[axis] == 1;
}

bool IsPicture(const View& view) {
  return IsUnbroken(view, 1) &&
         (view.Height() == 1 || view.Width() == 1 || view.strides[2] == view.Width() * view.strides[3]);
}

View Transposed(View view, const Shape& order) {
  view.shape = Permuted(view.shape, order);
  view.strides = Permuted(view.strides, order);
  return view;
}

Shape MemoryOrder(const View& view) {
  std::vector<int64_t> axes(view.shape.Rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, std::greater(), [&](int64_t axis) {
    return view.shape[axis] == 1 || view.strides[axis] == 0 ? INT64_MAX : std::abs(view.strides[axis]);
  });
  Shape order;
  for (const int64_t axis : axes) order.Append(axis);
  return order;
}

std::optional<View> Reshaped(const View& view, const Shape& shape) {
  if (CountOf(shape) != CountOf(view.shape)) return std::nullopt;
  View result{{shape, shape}, view.buffer, view.offset};
  size_t old = view.shape.Rank();
  // What is left of some old axes that follow one another in memory.
  int64_t length = 1;
  int64_t stride = 1;
  for (size_t axis = shape.Rank(); axis-- > 0;) {
    while (length % shape[axis] != 0) {
      if (view.shape[--old] == 1) continue;
      if (length == 1) stride = view.strides[old];
      if (view.strides[old] != stride * length) return std::nullopt;
      length *= view.shape[old];
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    length /= shape[axis];
  }
  return result;
}

void ElideCopies(Steps& steps) {
  struct Use {
    View* view;
    const Operation* user;
  };
  std::vector<std::vector<Use>> uses(steps.buffers.size());
  for (Step& step : steps.list) {
    for (View* view : step.Views()) uses[view->buffer].push_back({view, &step.operation});
  }
  std::vector<bool> elided;
  for (const Step& step : steps.list) {
    const std::optional<Placement> to = PlacementOf(step, steps.buffers);
    const size_t source = step.inputs[0].buffer;
    elided.push_back(to && std::ranges::all_of(uses[source], [&](const Use& use) {
                       const std::optional<View> moved = Moved(*use.view, *to);
                       return moved && Accepts(*use.user, *moved);
                     }));
    if (!elided.back()) continue;
    for (const Use& use : std::exchange(uses[source], {})) {
      *use.view = *Moved(*use.view, *to);
      uses[to->buffer].push_back(use);
    }
  }
  std::vector<Step> kept;
  for (size_t i = 0; i < elided.size(); ++i) {
    if (!elided[i]) kept.push_back(std::move(steps.list[i]));
  }
  steps.list = std::move(kept);
}

}  // namespace MxBase::Native
