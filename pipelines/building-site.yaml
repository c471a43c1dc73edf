# Alerts once a visit when someone has been on the site for five seconds with no helmet.
# It needs a detector of your own with the labels `person` and `helmet`; docs/models.md tells how to write its card.
#   SITE_MODEL=helmets.yaml mxpipe run pipelines/building-site.yaml -i gate=rtsp://CAMERA/main
version: 1
stages:
  - {type: detect, model: "${SITE_MODEL}", classes: [person, helmet], min_score: 0.1}
  - {type: track, classes: [person]}
  - {type: associate, classes: [helmet], to: [person]}
  - {type: zone, name: no_helmet, polygon: [[0.2, 0.3], [1, 0.3], [1, 1], [0.2, 1]], without: helmet, min_duration: 5}
  - {type: write_jsonl, path: results.jsonl}
  - {type: store_events}
