# count-people.yaml for about twice the cameras. docs/speed.md says what each switch costs in accuracy.
#   mxpipe run pipelines/count-people-fast.yaml -i VIDEO
version: 1
stages:
  - {type: decode, skip_loop_filter: true}
  - {type: detect, model: yolox-nano, classes: [person], min_score: 0.1, interval: 0.2, motion_gate: true}
  - {type: track}
  - {type: count_line, name: middle, from: [0.5, 0], to: [0.5, 1]}
  - {type: write_jsonl, path: results.jsonl}
