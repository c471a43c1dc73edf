# Watches cameras, and records them side by side in files of ten minutes:
#   mxpipe run pipelines/camera-wall.yaml -i door=rtsp://CAMERA/main -i hall=rtsp://OTHER/main
version: 1
stages:
  - {type: decode, max_fps: 10}
  - {type: detect, model: yolox-nano}
  - {type: write_jsonl, path: "{source}.jsonl", segment: 3600}
  - {type: mosaic, size: [1280, 720], fps: 10}
  - {type: draw, scores: false}
  - {type: write_video, path: wall.mp4, segment: 600}
