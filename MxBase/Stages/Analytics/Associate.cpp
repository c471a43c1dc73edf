#include <cmath>

#include "MxBase/Analytics/Assignment.h"
#include "MxBase/Analytics/BoxIndex.h"
#include "MxBase/Pipeline/Placing.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

class Associate final : public Stage {
 public:
  explicit Associate(const StageSetup& setup)
      : labels_(setup.keys.Texts("classes")),
        owners_(setup.keys, "to"),
        minOverlap_(static_cast<float>(setup.keys.Number("min_overlap"))),
        minScore_(static_cast<float>(setup.keys.Number("min_score"))),
        height_(setup.keys.Text("at") == "top"      ? 0.1F
                : setup.keys.Text("at") == "middle" ? 0.45F
                                                    : 0.9F) {}

  void Bind(const Contents& before, Contract& contract) override {
    before.CheckLabels(labels_);
    owners_.Check(before);
    contract.gives.associated = {labels_.begin(), labels_.end()};
  }

  // Each owner gets at most one thing of a kind, so that of two who overlap neither takes both helmets.
  void Process(Frame& frame, StageContext&) override {
    for (const std::string& label : labels_) {
      BoxIndex index(frame.objects, [&](const Object& owner) {
        return owner.label != label && owners_.Has(owner) ? owner.box : BoxIndex::kLeftOut;
      });
      std::vector<Object*> things;
      std::vector<std::vector<Bid>> bids;
      for (Object& thing : frame.objects) {
        if (thing.label != label || thing.score < minScore_) continue;
        things.push_back(&thing);
        bids.push_back(BidsFor(thing, frame, index));
      }
      const std::vector<int> owners = Assign(std::move(bids), static_cast<int>(frame.objects.size()));
      for (size_t i = 0; i < things.size(); ++i) {
        if (owners[i] < 0) continue;
        frame.objects[owners[i]].with.push_back(label);
        things[i]->owner = frame.objects[owners[i]].track;
      }
    }
  }

 private:
  std::vector<Bid> BidsFor(const Object& thing, const Frame& frame, BoxIndex& index) const {
    std::vector<Bid> bids;
    for (const int i : index.Touching(thing.box)) {
      const Object& owner = frame.objects[i];
      const float contained = Intersection(thing.box, owner.box).Area() / thing.box.Area();
      if (!(contained >= minOverlap_)) continue;
      // Where several contain it, its place decides. A weak double of a tracked person must not take it away.
      const Point center = thing.box.Center();
      const float off = std::hypot((center.x - owner.box.Center().x) / owner.box.Width(),
                                   (center.y - owner.box.y0) / owner.box.Height() - height_);
      bids.push_back({i, contained + 0.5F / (1 + 2 * off) + (owner.track ? 0.5F : 0)});
    }
    return bids;
  }

  std::vector<std::string> labels_;
  ClassChoice owners_;
  float minOverlap_;
  float minScore_;
  float height_;
};

}  // namespace

StageType AssociateStageType() {
  using enum Param::Type;
  return {{"associate",
           "Gives each small thing, such as a helmet, to the object that best contains it. That object lists its label "
           "under "
           "`with`, and the thing names that object's track as its `owner`.",
           {Param("classes", Texts, "The labels of the things.").Items(1, 64).Required(),
            Param("to", Texts, "The labels or class ids of their owners.").Default("person"),
            Param("at", Text, "Where in its owner such a thing is expected.")
                .OneOf({"top", "middle", "bottom"})
                .Default("top"),
            Param("min_overlap", Number, "The share of the thing that must lie in its owner's box.")
                .Range(0.01, 1)
                .Default(0.3),
            Param("min_score", Number, "A thing that scores less is given to nobody.").Range(0, 1).Default(0.3)}},
          {},
          &Create<Associate>};
}

}  // namespace MxBase
