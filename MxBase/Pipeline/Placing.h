#pragma once

#include "MxBase/Pipeline/Stage.h"

namespace MxBase {

/// A stage's `classes` key.
class ClassChoice {
 public:
  static Param Declare(const std::string& help);
  explicit ClassChoice(const Params& keys, const char* key = "classes") : names_(keys.TextsOrNone(key)) {}

  /// Throws if no object of such a frame can be of one of them.
  void Check(const Contents& contents) const;
  /// Those of its labels that are chosen.
  std::vector<std::string> Among(const Contents& contents) const;
  /// All are chosen if the key is absent.
  bool Has(const Object& object) const;

 private:
  std::vector<std::string> names_;
};

/// The keys that place a figure in the picture and an object in the figure: `units`, `anchor` and `margin`.
class Placing {
 public:
  static std::vector<Param> Declare(bool withMargin);
  static Param PolygonParam(const std::string& name, const std::string& help);
  explicit Placing(const Params& keys);

  /// From x, y, x, y... Throws if they are far outside the picture, as pixels taken for fractions are.
  std::vector<Point> Read(const Value::Numbers& numbers) const;
  /// The same, and throws unless they enclose an area.
  std::vector<Point> ReadPolygon(const Value::Numbers& numbers) const;
  std::vector<Point> InPixels(std::vector<Point> points, Size picture) const;

  Point AnchorOf(const Box& box) const;
  float MarginOf(const Box& box) const;
  /// How far the anchor lies inside a polygon in pixels; negative outside. Edges on the border of `picture` do not
  /// count.
  float DepthOf(const Box& box, const std::vector<Point>& polygon, Size picture) const;

 private:
  bool pixels_;
  bool bottom_;
  float margin_;
};

}  // namespace MxBase
