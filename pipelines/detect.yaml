# Finds objects, and writes them as JSON Lines and as annotated video:
#   mxpipe run pipelines/detect.yaml -i VIDEO
version: 1
stages:
  - {type: detect, model: yolox-nano}
  - {type: write_jsonl, path: results.jsonl}
  - {type: draw}
  - {type: write_video, path: "{source}.mp4"}
