#pragma once

#include <deque>
#include <map>

#include "MxBase/Pipeline/Frame.h"
#include "MxBase/Stages/Pictures/ObjectDrawing.h"

// How `draw` and the service's previews show a whole frame.
namespace MxBase {

/// For each track, where it was in the source and when.
using Trails = std::map<int64_t, std::deque<std::pair<double, Point>>>;

struct FrameStyle {
  ObjectStyle objects;
  /// After a tracker: whether to show the objects that have no track.
  bool untracked = false;
  /// If set, it must hold every track of the frame.
  const Trails* trails = nullptr;
};

bool HasAnythingToPaint(const Frame& frame, const ObjectStyle& style);
/// Paints onto the frame's picture, whose pixels nobody else may use.
void PaintFrame(const Frame& frame, const FrameStyle& style);

}  // namespace MxBase
