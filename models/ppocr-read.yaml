description: PP-OCRv6 small, by PaddlePaddle, as exported by RapidAI. Reads one line in Latin, Chinese or Japanese script.
license: Apache-2.0
weights:
  file: PP-OCRv6_rec_small.onnx
  url: https://www.modelscope.cn/models/RapidAI/RapidOCR/resolve/v3.10.0/onnx/PP-OCRv6/rec/PP-OCRv6_rec_small.onnx
  sha256: 6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884
preprocess:
  size: [320, 48]
  color: bgr
  fit: letterbox
  align: top_left
  pad_value: 128
  divide_by: 255
  mean: 0.5
  std: 0.5
# The characters are in the file's metadata.
decoder: ctc
