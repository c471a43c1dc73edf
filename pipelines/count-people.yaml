# Counts the people who cross the middle of the picture. `in` is leftwards.
#   mxpipe run pipelines/count-people.yaml -i VIDEO
version: 1
stages:
  - {type: detect, model: yolox-nano, classes: [person], min_score: 0.1}
  - {type: track}
  - {type: count_line, name: middle, from: [0.5, 0], to: [0.5, 1]}
  - {type: write_jsonl, path: results.jsonl}
