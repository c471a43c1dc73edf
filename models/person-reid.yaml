description: Intel's person-reidentification-retail-0288, in a third party's export. Tells people apart by their looks.
license: Apache-2.0
weights:
  file: person-reidentification-retail-0288.onnx
  url: https://raw.githubusercontent.com/Kazuhito00/MOT-Tracking-by-Detection-Pipeline/e50a76b8b430b778276e7fd04fd4cafd5d45eab2/Tracker/person_reid/model/person-reidentification-retail-0288.onnx
  sha256: f3966d905e7232026aa8b814c328231a7b45c5b6b4dd32f886894223c4441b80
preprocess:
  size: [128, 256]
  layout: nhwc
  color: bgr
  fit: stretch
decoder: embed
