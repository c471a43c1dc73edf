description: DETR with a ResNet-50 backbone, by Facebook AI. Slow and accurate; the 80 COCO classes.
license: Apache-2.0
weights:
  file: detr-resnet-50.safetensors
  url: https://huggingface.co/facebook/detr-resnet-50/resolve/main/model.safetensors
  sha256: 830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81
  architecture: detr_resnet
preprocess:
  size: [640, 480]
  color: rgb
  fit: stretch
  divide_by: 255
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
decoder: detr
labels: coco.txt
# The network has an output for each of COCO's category numbers, 0 to 90. These were never labeled.
unused_classes: [0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83]
