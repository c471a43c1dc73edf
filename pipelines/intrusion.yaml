# Keeps a clip of anyone who stays in the yard for a second, and posts the event.
#   ALERT_URL=https://example.org/hook mxpipe run pipelines/intrusion.yaml -i yard=rtsp://CAMERA/main
version: 1
stages:
  - {type: decode, max_fps: 8}
  - {type: picture_health}
  - {type: detect, model: yolox-nano, classes: [person], min_score: 0.1}
  - {type: track}
  - {type: zone, name: yard, polygon: [[0.5, 0.3], [1, 0.3], [1, 1], [0.5, 1]], min_duration: 1, loitering: 30}
  - {type: draw}
  - {type: record_clips, events: [zone_entered], before: 5, after: 10}
  - {type: store_events}
  - {type: webhook, url: "${ALERT_URL}"}
