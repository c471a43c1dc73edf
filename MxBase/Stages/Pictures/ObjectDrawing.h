#pragma once

#include "MxBase/Core/Object.h"
#include "MxBase/Media/Paint/Painter.h"

// How `draw` shows what models found. Positions here are the painted picture's.
namespace MxBase {

struct ObjectStyle {
  bool labels = true;
  bool scores = true;
  bool keypoints = true;
  double maskOpacity = 0;
};

const Rgb& ColorOf(const Object& object);

/// `objects` come best first, and the best end up on top.
void PaintObjects(const std::vector<Object>& objects, const ObjectStyle& style, Painter& painter);
/// The best get their places first.
void PaintCaptions(const std::vector<Object>& objects, const ObjectStyle& style, Painter& painter);
/// A mask of the whole picture, with a color for each class.
void PaintMask(const Mask& mask, const ObjectStyle& style, Painter& painter);

/// The best class or the text that each stage gave.
std::vector<std::string> CaptionsOf(const Attributes& attributes, const ObjectStyle& style);

}  // namespace MxBase
