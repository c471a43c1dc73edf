description: SqueezeNet by Iandola and others, as Microsoft exported it. The 1,000 ImageNet classes.
license: MIT
weights:
  file: squeezenet_fp16.onnx
  url: https://raw.githubusercontent.com/microsoft/Windows-Machine-Learning/155b5eeb1f48b49235f31ef3a68db0bd8707ce89/SharedContent/models/SqueezeNet_fp16.onnx
  sha256: 21f25e3d9254af93e6218a359469fac714a017b3f9035c0f5c4acbf9a3ff7233
preprocess:
  size: [224, 224]
  color: bgr
  fit: stretch
  mean: [104, 117, 123]
decoder: classify
labels: imagenet.txt
