#include "MxBase/Pipeline/TrackReader.h"

namespace MxBase {

TrackReader::Reading TrackReader::Read(Frame& frame, const ClassChoice& classes) {
  Reading reading{.ended = frame.endedTracks};
  for (const int64_t track : frame.endedTracks) {
    if (auto held = held_.extract(track); held && held.mapped().chosen)
      reading.passages.push_back(std::move(held.mapped().passage));
  }
  const auto& allNews = frame.attachments.Get<NewsOfTracks>().tracks;
  for (Object& object : frame.objects) {
    if (!object.track) continue;
    Passage passage{*object.track, object.label, {}, &object};
    if (auto held = held_.extract(passage.track)) passage.path = std::move(held.mapped().passage.path);
    const auto news = allNews.find(passage.track);
    if (news != allNews.end())
      passage.path.insert(passage.path.end(), news->second.earlier.begin(), news->second.earlier.end());
    Extend(passage.path, {frame.time, object.box});

    if (news != allNews.end() && news->second.labelInDoubt) {
      held_[*object.track] = {std::move(passage), classes.Has(object)};
    } else if (classes.Has(object)) {
      reading.passages.push_back(std::move(passage));
    } else {
      reading.ended.push_back(passage.track);
    }
  }
  for (auto& [track, held] : held_) {
    if (held.chosen) reading.inDoubt.push_back(held.passage);
    held.passage.object = nullptr;
  }
  return reading;
}

TrackReader::Reading TrackReader::Flush() {
  Reading reading;
  for (auto& [track, held] : std::exchange(held_, {})) {
    if (held.chosen) reading.passages.push_back(std::move(held.passage));
  }
  return reading;
}

}  // namespace MxBase
