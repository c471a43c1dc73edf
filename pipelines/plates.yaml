# Reads number plates at a gate. Each vehicle votes on its plate, and its crossing has that as `text`.
#   mxpipe run pipelines/plates.yaml -i VIDEO
version: 1
stages:
  - {type: detect, name: vehicles, model: yolox-nano, classes: [car, bus, truck], min_score: 0.1}
  - {type: track}
  - {type: filter, tracked: true}
  - {type: detect, name: lines, model: ppocr-detect-320, within: [car, bus, truck], min_score: 0.5, every: 0.2}
  # Five to ten capitals and digits, at least one a digit, with any gaps. Narrow it to your country's plates.
  - type: read_text
    name: plate
    model: ppocr-read
    within: [text]
    every: 0.2
    min_score: 0.7
    pattern: '(?=.*\d)([\p{Lu}\p{Han}\d][ .·-]*){5,10}'
  - {type: count_line, name: gate, from: [0, 0.8], to: [1, 0.8]}
  - {type: write_jsonl, path: results.jsonl}
  - {type: store_events}
