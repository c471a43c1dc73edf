description: Google's selfie segmentation, in a third party's export. The outline of people near the camera.
license: Apache-2.0
weights:
  file: selfie_segmentation_landscape.onnx
  url: https://raw.githubusercontent.com/keijiro/SelfieBarracuda/47a67596979ed0081c9bb3ddaceea10aa875b800/Packages/jp.keijiro.mediapipe.selfie/ONNX/selfie_segmentation_landscape.onnx
  sha256: ce062b4830ec7b2be2a328fcf5f7029b19d1b67b9662ac6ae5f40cb67d0d2bc1
preprocess:
  size: [256, 144]
  layout: nhwc
  color: rgb
  fit: stretch
  divide_by: 255
decoder: segment
labels: [person]
