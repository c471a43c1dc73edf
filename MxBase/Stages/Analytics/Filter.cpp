// Written with the public API alone, as an application's stage would be.
#include <algorithm>

#include "MxBase/MxBase.h"

namespace MxBase {
namespace {

class Filter final : public Stage {
 public:
  explicit Filter(const StageSetup& setup)
      : minScore_(static_cast<float>(setup.keys.Number("min_score"))),
        trackedOnly_(setup.keys.Flag("tracked")),
        classes_(setup.keys),
        classifiedAs_(setup.keys.TextsOrNone("classified_as")),
        placing_(setup.keys) {
    const auto read = [&](const char* key, std::vector<Point>& points, auto reader) {
      if (setup.keys.Has(key)) setup.Attempt(key, [&] { points = (placing_.*reader)(setup.keys.Numbers(key)); });
    };
    read("min_size", minSize_, &Placing::Read);
    read("max_size", maxSize_, &Placing::Read);
    read("inside", inside_, &Placing::ReadPolygon);
    read("outside", outside_, &Placing::ReadPolygon);
  }

  void Bind(const Contents& before, Contract& contract) override {
    classes_.Check(before);
    const std::vector<std::string> kept = classes_.Among(before);
    for (const auto& [label, known] : before.classes) {
      if (std::ranges::count(kept, label) == 0) contract.removes.push_back(label);
    }
    contract.traits.needsTracks = trackedOnly_;
  }

  void Process(Frame& frame, StageContext&) override {
    const auto fitted = [&](const std::vector<Point>& points) { return placing_.InPixels(points, frame.size); };
    const std::vector<Point> smallest = fitted(minSize_);
    const std::vector<Point> largest = fitted(maxSize_);
    const std::vector<Point> inside = fitted(inside_);
    const std::vector<Point> outside = fitted(outside_);
    const auto misplaced = [&](const Box& box) {
      return (!smallest.empty() && (box.Width() < smallest[0].x || box.Height() < smallest[0].y)) ||
             (!largest.empty() && (box.Width() > largest[0].x || box.Height() > largest[0].y)) ||
             (!inside.empty() && placing_.DepthOf(box, inside, frame.size) < 0) ||
             (!outside.empty() && placing_.DepthOf(box, outside, frame.size) > 0);
    };
    std::vector<Object>& overruled = frame.attachments.Edit<Overruled>().objects;
    std::erase_if(frame.objects, [&](const Object& object) {
      if (!classes_.Has(object) || !IsClassifiedAsWanted(object) || misplaced(object.box)) return true;
      const bool doubtful = object.score < minScore_ || (trackedOnly_ && !object.track);
      if (doubtful) overruled.push_back(object);
      return doubtful;
    });
    std::erase_if(overruled, [&](const Object& object) { return !classes_.Has(object) || misplaced(object.box); });
    for (auto& [track, news] : frame.attachments.Edit<NewsOfTracks>().tracks)
      std::erase_if(news.earlier, [&](const Waypoint& waypoint) { return misplaced(waypoint.box); });
  }

 private:
  bool IsClassifiedAsWanted(const Object& object) const {
    return classifiedAs_.empty() || std::ranges::any_of(object.attributes.classes, [&](const auto& entry) {
             return !entry.second.empty() && std::ranges::count(classifiedAs_, entry.second[0].label) > 0;
           });
  }

  float minScore_;
  bool trackedOnly_;
  ClassChoice classes_;
  Value::Texts classifiedAs_;
  Placing placing_;
  // Empty where the key is absent.
  std::vector<Point> minSize_;
  std::vector<Point> maxSize_;
  std::vector<Point> inside_;
  std::vector<Point> outside_;
};

}  // namespace

StageType FilterStageType() {
  using enum Param::Type;
  Schema schema{
      "filter",
      "Keeps the objects that meet every condition, for the stages after it.",
      {ClassChoice::Declare("The labels or class ids to keep."),
       Param("classified_as", Texts, "Labels, one of which a `classify` stage must have put first.").Items(1, 4096),
       Param("min_score", Number, "The lowest score to keep.").Range(0, 1).Default(0),
       Param("tracked", Flag, "Keeps only confirmed tracks.").Default(false),
       Param("min_size", Numbers, "The smallest [width, height].").Items(2, 2).AtLeast(0),
       Param("max_size", Numbers, "The largest [width, height].").Items(2, 2).AtLeast(0),
       Placing::PolygonParam("inside", "A polygon that the object must be in."),
       Placing::PolygonParam("outside", "One that it must not be in.")}};
  std::ranges::move(Placing::Declare(false), std::back_inserter(schema.params));
  return {schema, {}, &Create<Filter>};
}

}  // namespace MxBase
