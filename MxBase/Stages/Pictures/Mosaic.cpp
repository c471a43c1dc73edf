#include <algorithm>
#include <cmath>
#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Media/Paint/Painter.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/Results/Remap.h"
#include "MxBase/Pipeline/Sources/Source.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

// One source's part of one mosaic.
struct Piece {
  Rect cell;
  std::string caption;
  Image picture;
  std::shared_ptr<const Plan> plan;
};

Image Compose(Size size, const std::vector<Piece>& pieces, Stream& stream) {
  Image canvas({size, PixelFormat::Bgr}, stream.GetDevice(),
               {.memory = HostReadableMemory(stream.GetDevice()), .zeroed = true});
  for (const Piece& piece : pieces) {
    if (piece.plan) piece.plan->Launch(stream, piece.picture.Planes(), canvas.Crop(piece.cell).Planes());
  }
  stream.Call([canvas, pieces] {
    for (const Piece& piece : pieces) {
      const Image cell = canvas.Crop(piece.cell);
      const Rgb color = piece.plan ? Rgb{230, 230, 230} : Rgb{255, 110, 110};
      if (!piece.caption.empty())
        Painter(cell).LabelsAbove({piece.caption}, {0, static_cast<float>(piece.cell.height)}, color);
    }
  });
  return canvas;
}

// Over files it follows the frames' times, so that it never depends on timing. In a live run it follows the clock.
class Mosaic final : public Stage {
 public:
  explicit Mosaic(const StageSetup& setup)
      : device_(setup.device),
        size_{static_cast<int>(setup.keys.Numbers("size")[0]), static_cast<int>(setup.keys.Numbers("size")[1])},
        columns_(setup.keys.Has("columns") ? setup.keys.Int("columns") : 0),
        fps_(setup.keys.Number("fps")),
        captions_(setup.keys.Flag("captions")) {}

  void Bind(const Contents& /*before*/, Contract& contract) override { contract.clockSeconds = 1 / fps_; }

  std::vector<std::string> Describe(FrameShape& shape) const override {
    shape = {{size_, PixelFormat::Bgr}};
    return {fmt::format("{}x{} bgr, {} frames a second", size_.width, size_.height, fps_)};
  }

  void Prepare(const RunSetup& setup) override { live_ = setup.live; }

  void Admit(const std::vector<const SourceSpec*>& sources) override {
    const std::scoped_lock lock(mutex_);
    if (tiles_.size() + sources.size() > Limits::kMosaicTiles) {
      Fail(ErrorCode::InvalidArgument, "a mosaic shows at most {} sources, not {}; choose some with 'sources'",
           Limits::kMosaicTiles, tiles_.size() + sources.size());
    }
    for (const SourceSpec* source : sources) TileOf(source->name);
    open_ += sources.size();
  }

  void On(const Notice& notice, StageContext& context) override {
    if (notice.kind == Notice::Events) OnEvents(context.GetFrame());
    if (notice.kind == Notice::SourceEnd) OnSourceEnd(context);
    if (notice.kind == Notice::Clock) OnTimer(context);
  }

  void Process(Frame& frame, StageContext& context) override {
    const std::scoped_lock lock(mutex_);
    // Frames come by rising time, so the first one past a tick shows that the tick's picture is complete.
    const auto firstTickToShowIt = static_cast<int64_t>(std::ceil(frame.time * fps_ - 1e-3));
    if (!live_ && firstTickToShowIt > tick_)
      Emit(static_cast<double>(std::exchange(tick_, firstTickToShowIt)) / fps_, context);
    Tile& tile = TileOf(frame.source);
    tile = {frame.source,
            frame.picture,
            frame.toPicture,
            frame.objects,
            frame.attachments.Get<Overruled>().objects,
            frame.time + frame.interval,
            frame.tracked};
  }

  void OnEvents(const Result& result) {
    const std::scoped_lock lock(mutex_);
    for (const ResultEvent& event : result.events) {
      if (event.type == "source_down") TileOf(result.source) = {result.source};
    }
  }

  void OnSourceEnd(StageContext& context) {
    const std::scoped_lock lock(mutex_);
    const std::string& name = context.GetSource().name;
    TileOf(name).ended = true;
    if (live_) std::erase_if(tiles_, [&](const Tile& tile) { return tile.source == name; });
    if (!live_ && --open_ == 0) Emit(static_cast<double>(tick_++) / fps_, context);
  }

  void OnTimer(StageContext& context) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (count_ == 0) start_ = now;
    Emit(ToSeconds(now - start_), context);
  }

 private:
  struct Tile {
    std::string source;
    Image picture;
    Mapping toPicture;
    std::vector<Object> objects;
    std::vector<Object> overruled;
    double shownUntil = 0;  ///< If the source ends.
    bool tracked = false;
    bool ended = false;
  };

  Tile& TileOf(const std::string& source) {
    const auto found = std::ranges::find(tiles_, source, &Tile::source);
    return found != tiles_.end() ? *found : tiles_.emplace_back(Tile{source});
  }

  Rect CellOf(int index) const {
    const auto count = static_cast<int>(tiles_.size());
    const int columns = columns_ > 0 ? columns_ : static_cast<int>(std::ceil(std::sqrt(count)));
    const Size cell{size_.width / columns, size_.height / ((count + columns - 1) / columns)};
    return {index % columns * cell.width, index / columns * cell.height, cell.width, cell.height};
  }

  std::shared_ptr<const Plan> PlanFor(const ImageDesc& picture, Size cell) {
    return plans_.Get({picture, cell}, [&] {
      const OperatorDesc fit("letterbox",
                             {{"width", cell.width}, {"height", cell.height}, {"pixel_aspect", picture.pixelAspect}});
      return Plan(device_, ResolveChain(picture.Planes(), {ConvertColorDesc(picture, PixelFormat::Bgr), fit}));
    });
  }

  // The pixels are left to the decode stage, which works outside this stage's order.
  void Emit(double time, StageContext& context) {
    Frame frame;
    frame.frame = count_++;
    frame.time = time;
    frame.interval = 1 / fps_;
    if (live_) frame.timestamp = std::chrono::system_clock::now();
    std::vector<Piece> pieces;
    for (const Tile& tile : tiles_) {
      const bool over = tile.ended && time >= tile.shownUntil + frame.interval;
      const char* note = over ? " (ended)" : tile.picture.Empty() ? " (no picture)" : "";
      Piece& piece =
          pieces.emplace_back(Piece{CellOf(static_cast<int>(pieces.size())), captions_ ? tile.source + note : ""});
      if (*note != '\0') continue;
      const Rect& cell = piece.cell;
      piece.picture = tile.picture;
      piece.plan = PlanFor(tile.picture.Desc(), {cell.width, cell.height});
      const Mapping toMosaic =
          tile.toPicture.Then(piece.plan->GetMapping()).Then(Mapping::Between({0, 0, cell.width, cell.height}, cell));
      for (Object object : tile.objects) {
        Remap(toMosaic, object);
        object.number = static_cast<int>(frame.objects.size());
        frame.objects.push_back(std::move(object));
      }
      for (const Object& object : tile.overruled)
        Remap(toMosaic, frame.attachments.Edit<Overruled>().objects.emplace_back(object));
      frame.tracked |= tile.tracked;
    }
    frame.attachments.Edit<PendingDecode>().finish = [size = size_, pieces](Stream& stream) {
      return Compose(size, pieces, stream);
    };
    context.Emit(std::move(frame));
  }

  Device device_;
  Size size_;
  int columns_;
  double fps_;
  bool captions_;
  bool live_ = false;
  RecentCache<std::pair<ImageDesc, Size>, Plan> plans_{Limits::kMosaicTiles};

  std::mutex mutex_;
  std::vector<Tile> tiles_;
  size_t open_ = 0;
  int64_t tick_ = 0;
  int64_t count_ = 0;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace

StageType MosaicStageType() {
  using enum Param::Type;
  return {
      {"mosaic",
       "Tiles the sources into one picture. The stages after it see one source, named after this stage, with the "
       "objects of all.",
       {Param("size", Ints, "The picture's [width, height].").Items(2, 2).Range(128, 8192).Default({1920, 1080}),
        Param("columns", Int, "By default, as many as make the grid square.").Range(1, Limits::kMosaicTiles),
        Param("fps", Number, "Pictures a second. Each shows every source's latest frame.").Range(0.01, 120).Default(10),
        Param("captions", Flag, "Whether to show each source's name.").Default(true)}},
      {.order = Traits::Order::AcrossSources, .needsPixels = true, .makesSource = true, .showsPixels = true},
      &Create<Mosaic>};
}

}  // namespace MxBase
