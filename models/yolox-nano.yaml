description: YOLOX-Nano by Megvii. Small and quick; the 80 COCO classes.
license: Apache-2.0
weights:
  file: yolox_nano.onnx
  url: https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx
  sha256: c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d
preprocess:
  size: [416, 416]
  color: bgr
  fit: letterbox
  align: top_left
  rounding: down
  pad_value: 114
decoder: yolox
labels: coco.txt
