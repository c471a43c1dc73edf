# Counts vehicles by class and measures their speed. `in` is downwards. Measure four ground points of your own road.
#   mxpipe run pipelines/traffic.yaml -i VIDEO
version: 1
stages:
  - {type: detect, model: yolox-nano, classes: [car, truck, bus, motorcycle, bicycle], min_score: 0.1}
  - {type: track}
  - {type: count_line, name: road, from: [0, 0.5], to: [1, 0.5], anchor: center}
  - type: zone
    name: stretch
    polygon: &stretch [[0.1, 0.15], [0.9, 0.15], [0.9, 0.9], [0.1, 0.9]]
    ground_points: *stretch
    ground_meters: [[0, 0], [12, 0], [12, 7], [0, 7]]
    speed_limit: 13.9  # 50 km/h
  - {type: write_jsonl, path: results.jsonl}
  - {type: write_counts, path: traffic.csv, interval: 900}
  - {type: draw}
  - {type: write_video, path: "{source}.mp4"}
