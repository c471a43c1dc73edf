# count-people.yaml for twice the busy cameras, or eight times the quiet ones. docs/speed.md says what that costs.
#   mxpipe run pipelines/count-people-fast.yaml -i VIDEO
version: 1
stages:
  - {type: decode, skip_loop_filter: true}
  - {type: detect, model: yolox-nano, classes: [person], min_score: 0.1, interval: 0.25, motion_gate: true}
  - {type: track}
  - {type: count_line, name: middle, from: [0.5, 0], to: [0.5, 1]}
  - {type: write_jsonl, path: results.jsonl}
