# Writes only the people who are near the camera, with the stage from Plugin.cpp:
#   mxpipe run build/bin/nearness.yaml -i VIDEO
version: 1
plugins: [libnearness.so]
stages:
  - {type: detect, model: yolox-nano, classes: [person]}
  - {type: nearness, height: 0.14}
  - {type: filter, classes: [near]}
  - {type: write_jsonl, path: results.jsonl}
