# Searches large pictures tile by tile, for objects that are lost when the whole is scaled down.
#   mxpipe run pipelines/small-objects.yaml -i FOLDER
version: 1
stages:
  - {type: detect, model: yolox-nano, tiles: auto}
  - {type: write_jsonl, path: results.jsonl}
  - {type: draw}
  - {type: write_images, path: "{source}/{frame:06}.jpg"}
