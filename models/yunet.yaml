description: YuNet by Shiqi Yu and others. Faces, with the eyes, the nose and the corners of the mouth.
license: MIT
weights:
  file: face_detection_yunet_2023mar.onnx
  url: https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_s_640_640.onnx
  sha256: 8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4
preprocess:
  size: [640, 640]
  color: bgr
  fit: letterbox
  align: top_left
  pad_value: 0
decoder: yunet
labels: [face]
