#include "MxBase/Analytics/Tiles.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Stages/Models/ModelStages.h"

namespace MxBase {
namespace {

// Nothing for `auto`.
std::optional<Size> ReadGrid(const Value::Texts& typed) {
  if (typed.size() == 1 && Lowercase(Trim(typed[0])) == "auto") return std::nullopt;
  const auto count = [&](size_t i) {
    const double number = typed.size() == 2 ? ParseNumber(typed[i]).value_or(0) : 0;
    if (number >= 1 && number <= Limits::kTilesAcross && number == std::floor(number)) return static_cast<int>(number);
    Fail(ErrorCode::InvalidArgument, "'tiles' must be auto, or [columns, rows] with each from 1 to {}, not '{}'",
         Limits::kTilesAcross, Join(typed));
  };
  return Size{count(0), count(1)};
}

class Tiles final : public PartsStage {
 public:
  explicit Tiles(const StageSetup& setup)
      : PartsStage(setup),
        overlap_(setup.keys.Number("tile_overlap")),
        acrossClasses_(setup.keys.Flag("nms_across_classes")) {
    setup.Attempt("tiles", [&] { grid_ = ReadGrid(setup.keys.Texts("tiles")); });
  }

  std::vector<std::string> Describe(FrameShape& shape) const override {
    const std::vector<Box> views = ViewsOf(shape.picture.size);
    return DescribeModel(fmt::format("crop_resize: the whole picture, and {} tile(s) of {}x{}", views.size() - 1,
                                     views.back().Width(), views.back().Height()));
  }

  void Process(Frame& frame, StageContext& context) override {
    const std::optional<Predictor> predictor = TryPredictor(frame, context);
    if (!predictor) return;
    std::vector<Box> views = ViewsOf(frame.picture.Desc().size);
    std::vector<Findings> found = predictor->InBoxes(views);
    for (Box& view : views) view = predictor->pictureToSource(view);
    std::ranges::move(JoinViews(views, std::move(found), acrossClasses_), std::back_inserter(frame.objects));
  }

 private:
  // The whole picture comes first, for the objects that are larger than a tile.
  std::vector<Box> ViewsOf(Size picture) const {
    Size grid = grid_ ? *grid_ : GridFor(picture, PreprocessedSize(Card().preprocessing), overlap_);
    grid = {std::min(grid.width, Limits::kTilesAcross), std::min(grid.height, Limits::kTilesAcross)};
    std::vector<Box> views = TilesOf(picture, grid, overlap_);
    if (views.size() > 1) views.insert(views.begin(), BoxAround(picture));
    return views;
  }

  std::optional<Size> grid_;
  double overlap_;
  bool acrossClasses_;
};

}  // namespace

std::unique_ptr<Stage> CreateTiles(const StageSetup& setup) {
  return Create<Tiles>(setup);
}

std::vector<Param> TileParams() {
  using enum Param::Type;
  return {
      Param("tiles", Texts,
            "For small objects: also searches `[columns, rows]` parts of the picture, or with `auto` parts of the "
            "model's own size."),
      Param("tile_overlap", Number, "The share of a tile that its neighbor shows too.").Range(0.05, 0.5).Default(0.2)};
}

}  // namespace MxBase
