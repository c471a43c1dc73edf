description: YuNet on a smaller input, for faces that are near or `within` people.
license: Apache-2.0
weights:
  file: yunet_s_dynamic.onnx
  url: https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_s_dynamic.onnx
  sha256: daede24002cc8590f457998cc5e6c9e8b82f45f6bd969506a8913cd4ed10a2d3
preprocess:
  # The file takes any multiples of 32.
  size: [320, 320]
  color: bgr
  fit: letterbox
  align: top_left
  pad_value: 0
decoder: yunet
labels: [face]
