# detect.yaml, spelled out in the basic stages. It gives the same boxes.
version: 1
stages:
  - type: decode
  - type: preprocess
    size: [416, 416]
    color: bgr
    fit: letterbox
    align: top_left
    rounding: down
    pad_value: 114
  # Operators can go here, as in {type: op, op: flip}. The model then runs as its file has it.
  - {type: infer, model: yolox-nano}
  - {type: postprocess, model: yolox-nano, min_score: 0.3, nms_iou: 0.45}
  - {type: write_jsonl, path: results.jsonl}
  - {type: draw}
  - {type: write_video, path: "{source}.mp4"}
