#include "MxBase/Model/Engines/Native/Passes.h"

#include <algorithm>
#include <utility>

#include "MxBase/Ops/Layers/Packing.h"

namespace MxBase::Native {
namespace {

constexpr size_t kMostSteps = 16;
constexpr int64_t kBandsOfTrial = 2;
constexpr RowRange kNoRows{INT64_MAX, 0};

RowRange Union(RowRange a, RowRange b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

// For each buffer, the first step that uses it and the one after the last.
std::vector<RowRange> Lives(Steps& steps) {
  std::vector<RowRange> lives(steps.buffers.size(), kNoRows);
  for (int64_t i = 0; i < std::ssize(steps.list); ++i) {
    for (const View* view : steps.list[i].Views()) lives[view->buffer] = Union(lives[view->buffer], {i, i + 1});
  }
  return lives;
}

class Planner {
 public:
  Planner(Steps& steps, std::span<const std::unique_ptr<Layer>> layers, int64_t cacheBytes)
      : steps_(steps), layers_(layers), lives_(Lives(steps)), budget_(cacheBytes / 2 / int64_t{sizeof(float)}) {}

  // Those that start there and fit, with their first bands.
  std::vector<Pass> PassesFrom(size_t first) const {
    std::vector<Pass> passes{{first}};
    int64_t weights = 0;
    for (size_t last = first; last < std::min(layers_.size(), first + kMostSteps); ++last) {
      const Layer::Facts& facts = layers_[last]->About();
      weights += facts.weightBytes / int64_t{sizeof(float)};
      if (!facts.onPictures || steps_.list[last].scores || weights > budget_ / 2) break;
      Pass pass{first, last - first + 1};
      if (!FindWindows(pass)) continue;
      for (const int64_t height : {16, 8, 4, 2}) {
        // Shorter runs of pixels would cost the kernels more than the cache saves.
        constexpr int64_t kLeastPixels = 96;
        if (height % facts.rowMultiple != 0 || height * steps_.list[last].output.Width() < kLeastPixels) break;
        // With few bands the buffers are small anyway, and threads could not share the work evenly.
        if (4 * height > steps_.list[last].output.Height()) continue;
        if (!PlanBands(pass, height, kBandsOfTrial) || PlaceWindows(pass) > budget_) continue;
        passes.push_back(std::move(pass));
        break;
      }
    }
    return passes;
  }

  void Complete(Pass& pass) const {
    if (pass.bands.empty()) return;
    PlanBands(pass, pass.bands[0].back().end, INT32_MAX);
    PlaceWindows(pass);
    for (const Pass::Window& window : pass.windows) steps_.buffers[window.buffer].home = Buffer::Home::Band;
  }

 private:
  const Step& StepOf(const Pass& pass, size_t index) const { return steps_.list[pass.first + index]; }

  // False unless all that the earlier steps write stays in the pass, is used row by row, and outgrows the cache.
  bool FindWindows(Pass& pass) const {
    const View& result = StepOf(pass, pass.count - 1).output;
    int64_t floats = 0;
    for (size_t i = 0; i + 1 < pass.count; ++i) {
      const View& written = StepOf(pass, i).output;
      if (std::ranges::count(pass.windows, written.buffer, &Pass::Window::buffer) > 0) continue;
      const Buffer& buffer = steps_.buffers[written.buffer];
      const RowRange life = lives_[written.buffer];
      const int64_t pitch = written.strides[2];
      if (buffer.home != Buffer::Home::Arena || written.buffer == result.buffer ||
          std::cmp_less(life.begin, pass.first) || std::cmp_greater(life.end, pass.first + pass.count) ||
          written.shape[0] != result.shape[0] || buffer.floats != written.shape[0] * written.Height() * pitch) {
        return false;
      }
      for (int64_t user = life.begin; user < life.end; ++user) {
        for (const View* view : steps_.list[user].Views()) {
          if (view->buffer != written.buffer) continue;
          if (view->Height() != written.Height() || view->strides[2] != pitch || view->shape[0] != written.shape[0] ||
              (view->shape[0] > 1 && view->strides[0] != written.Height() * pitch)) {
            return false;
          }
        }
      }
      pass.windows.push_back({written.buffer, pitch});
      floats += written.Height() * pitch;
    }
    return floats > budget_ / 2;
  }

  RowRange Read(const Pass& pass, size_t index, size_t input, RowRange written) const {
    const RowRange rows = layers_[pass.first + index]->RowsRead(input, written);
    const int64_t height = StepOf(pass, index).inputs[input].Height();
    const int64_t begin = std::clamp<int64_t>(rows.begin, 0, height - 1);
    return {begin, std::clamp(rows.end, begin + 1, height)};
  }

  bool PlanBands(Pass& pass, int64_t height, int64_t mostBands) const {
    pass.bands.clear();
    const int64_t bottom = std::min(StepOf(pass, pass.count - 1).output.Height(), mostBands * height);
    for (int64_t top = 0; top < bottom; top += height) {
      std::vector<RowRange>& rows = pass.bands.emplace_back(pass.count, kNoRows);
      rows.back() = {top, top + height};
      for (size_t i = pass.count; i-- > 0;) {
        if (rows[i].end == 0) return false;
        const Step& step = StepOf(pass, i);
        const int64_t multiple = layers_[pass.first + i]->About().rowMultiple;
        rows[i] = {rows[i].begin / multiple * multiple, std::min(RoundUp(rows[i].end, multiple), step.output.Height())};
        for (size_t input = 0; input < step.inputs.size(); ++input) {
          for (size_t writer = 0; writer < i; ++writer) {
            if (StepOf(pass, writer).output.buffer == step.inputs[input].buffer)
              rows[writer] = Union(rows[writer], Read(pass, i, input, rows[i]));
          }
        }
      }
    }
    return true;
  }

  int64_t KeptFrom(const Pass& pass, size_t buffer, const std::vector<RowRange>& done) const {
    int64_t first = INT64_MAX;
    for (size_t i = 0; i < pass.count; ++i) {
      const Step& step = StepOf(pass, i);
      if (step.output.buffer == buffer) first = std::min(first, done[i].end);
      for (size_t input = 0; input < step.inputs.size() && done[i].end < step.output.Height(); ++input) {
        if (step.inputs[input].buffer == buffer)
          first = std::min(first, Read(pass, i, input, {done[i].end, done[i].end + 1}).begin);
      }
    }
    return first;
  }

  // Gives the floats that are in use once the first band has passed.
  int64_t PlaceWindows(Pass& pass) const {
    pass.windowFloats = 0;
    int64_t inUse = 0;
    for (Pass::Window& window : pass.windows) {
      window.rows.clear();
      window.keptFrom.clear();
      int64_t capacity = 0;
      int64_t usual = 0;
      for (size_t band = 0; band < pass.bands.size(); ++band) {
        RowRange& rows = window.rows.emplace_back(kNoRows);
        for (size_t i = 0; i < pass.count; ++i) {
          if (StepOf(pass, i).output.buffer == window.buffer) rows = Union(rows, pass.bands[band][i]);
        }
        window.keptFrom.push_back(band == 0 ? rows.begin : KeptFrom(pass, window.buffer, pass.bands[band - 1]));
        capacity = std::max(capacity, rows.end - std::min(rows.begin, window.keptFrom.back()));
        if (band > 0 || pass.bands.size() == 1) usual = std::max(usual, rows.end - window.keptFrom.back());
      }
      window.offset = pass.windowFloats;
      pass.windowFloats += RoundUp(capacity * window.pitch, kFloatsOfLine);
      inUse += usual * window.pitch;
    }
    return inUse;
  }

  Steps& steps_;
  std::span<const std::unique_ptr<Layer>> layers_;
  std::vector<RowRange> lives_;
  int64_t budget_;
};

}  // namespace

std::vector<Pass> PlanPasses(Steps& steps, std::span<const std::unique_ptr<Layer>> layers, int64_t cacheBytes) {
  const Planner planner(steps, layers, cacheBytes);
  // From each step on: the most floats that windows can keep out of the arena, and the pass to start with for that.
  std::vector<int64_t> saved(layers.size() + 1, 0);
  std::vector<Pass> best(layers.size());
  for (size_t first = layers.size(); first-- > 0;) {
    for (Pass& pass : planner.PassesFrom(first)) {
      int64_t floats = saved[first + pass.count];
      for (const Pass::Window& window : pass.windows) floats += steps.buffers[window.buffer].floats;
      if (pass.count > 1 && floats <= saved[first]) continue;
      saved[first] = floats;
      best[first] = std::move(pass);
    }
  }
  std::vector<Pass> passes;
  for (size_t first = 0; first < layers.size(); first += passes.back().count)
    planner.Complete(passes.emplace_back(std::move(best[first])));
  return passes;
}

int64_t PlanArena(Steps& steps, std::span<const Pass> passes) {
  // The steps of a pass take turns, so what one of them uses lives as long as the pass.
  std::vector<int64_t> passOf;
  for (const Pass& pass : passes) passOf.insert(passOf.end(), pass.count, &pass - passes.data());
  struct Tenant {
    Buffer* buffer;
    RowRange life;
  };
  std::vector<Tenant> tenants;
  const std::vector<RowRange> lives = Lives(steps);
  for (size_t i = 0; i < lives.size(); ++i) {
    if (steps.buffers[i].home == Buffer::Home::Arena && lives[i].end > 0)
      tenants.push_back({&steps.buffers[i], {passOf[lives[i].begin], passOf[lives[i].end - 1] + 1}});
  }
  std::ranges::stable_sort(tenants, std::greater(), [](const Tenant& tenant) { return tenant.buffer->floats; });
  const auto placeOf = [](const Tenant& tenant) { return tenant.buffer->place; };
  std::vector<Tenant> placed;
  int64_t floats = 0;
  for (const Tenant& tenant : tenants) {
    int64_t& place = tenant.buffer->place;
    for (const Tenant& other : placed) {
      if (other.life.end <= tenant.life.begin || tenant.life.end <= other.life.begin) continue;
      if (placeOf(other) >= place + tenant.buffer->floats) break;
      place = std::max(place, RoundUp(placeOf(other) + other.buffer->floats, kFloatsOfLine));
    }
    placed.insert(std::ranges::upper_bound(placed, place, {}, placeOf), tenant);
    floats = std::max(floats, place + tenant.buffer->floats);
  }
  return floats;
}

}  // namespace MxBase::Native
