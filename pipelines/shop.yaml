# Six cameras, each with its own line, and a row of counts for every quarter of an hour.
#   SHOP_PASSWORD=... mxpipe run pipelines/shop.yaml
version: 1
sources:
  front: rtsp://front.local/main
  back: rtsp://back.local/main
  stairs: rtsp://stairs.local/main
  lift: rtsp://lift.local/main
  cafe: rtsp://cafe.local/main
  tills: rtsp://tills.local/main
stages:
  - {type: decode, username: admin, password: "${SHOP_PASSWORD}", max_fps: 8}
  - {type: detect, model: yolox-nano, classes: [person], min_score: 0.1}
  - {type: track}
  - {type: count_line, name: front_door, sources: [front], from: [0.5, 0], to: [0.5, 1]}
  - {type: count_line, name: back_door, sources: [back], from: [0.6, 1], to: [0.6, 0]}
  - {type: count_line, name: upstairs, sources: [stairs], from: [1, 0.5], to: [0, 0.5]}
  - {type: count_line, name: lift_door, sources: [lift], from: [0.2, 0.6], to: [0.8, 0.6]}
  - {type: count_line, name: cafe_gate, sources: [cafe], from: [0.3, 0.2], to: [0.4, 1]}
  - {type: count_line, name: checkout, sources: [tills], from: [0.7, 0], to: [0.7, 1]}
  - {type: write_counts, path: counts.csv, interval: 900, time_zone: Europe/London}
  - {type: store_events}
