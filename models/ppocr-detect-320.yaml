description: PP-OCRv6 small on a smaller input, for text `within` a vehicle or a sign.
license: Apache-2.0
weights:
  file: PP-OCRv6_det_small.onnx
  url: https://www.modelscope.cn/models/RapidAI/RapidOCR/resolve/v3.10.0/onnx/PP-OCRv6/det/PP-OCRv6_det_small.onnx
  sha256: 090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f
preprocess:
  # The file takes any multiples of 32.
  size: [320, 320]
  color: bgr
  fit: letterbox
  align: top_left
  pad_value: 114
  divide_by: 255
  mean: 0.5
  std: 0.5
decoder: text_regions
labels: [text]
