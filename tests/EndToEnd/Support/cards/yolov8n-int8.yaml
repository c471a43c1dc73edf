description: YOLOv8n by Ultralytics, quantized, for tests only.
license: AGPL-3.0
weights:
  file: copyleft/yolov8n_int8.onnx
  sha256: b10b76dffebbbc6829c839a183f87fb299a493881d69fde5e817c5e945fa1224
preprocess:
  size: [640, 640]
  color: rgb
  fit: letterbox
  pad_value: 114
  divide_by: 255
decoder: yolov8
labels: ../../../../models/coco.txt
