# Finds lines of text at any angle, and reads them.
#   mxpipe run pipelines/read-text.yaml -i PICTURES
version: 1
stages:
  - {type: detect, model: ppocr-detect, min_score: 0.5}
  - {type: read_text, model: ppocr-read, within: [text], min_score: 0.5}
  - {type: write_jsonl, path: results.jsonl}
  - {type: draw}
  - {type: write_images}
