# A cascade: follows people, and looks for the face within each.
#   mxpipe run pipelines/faces.yaml -i VIDEO
version: 1
stages:
  - {type: detect, name: people, model: yolox-nano, classes: [person], min_score: 0.1}
  - {type: track}
  - {type: filter, tracked: true}  # Spares the search within weak detections.
  - {type: detect, name: faces, model: yunet-320, within: [person], margin: 0.1, min_score: 0.6}
  - {type: write_jsonl, path: results.jsonl}
  - {type: draw}
  - {type: write_video, path: "{source}.mp4"}
