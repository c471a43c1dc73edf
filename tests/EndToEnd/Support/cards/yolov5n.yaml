description: YOLOv5n by Ultralytics, for tests only.
license: GPL-3.0
weights:
  file: copyleft/yolov5n.onnx
  sha256: 01203d4258fb2dcf7d7cc138d5a9271bcff65a5304644543c7ec829050736300
preprocess:
  size: [640, 640]
  color: rgb
  fit: letterbox
  pad_value: 114
  divide_by: 255
decoder: yolov5
labels: ../../../../models/coco.txt
