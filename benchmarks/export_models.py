"""Exports the graphs of Ultralytics and torchvision, with random weights, for `./mx bench models`.

pip install ultralytics onnx onnxslim && python benchmarks/export_models.py ~/.cache/mxbase-models
"""

import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import torch
import torchvision

TASKS = ("", "-seg", "-pose", "-obb", "-cls")
DETECTORS = ["yolov5n", *(family + task for family in ("yolov8n", "yolo11n", "yolo26n") for task in TASKS)]
CLASSIFIERS = ("resnet18", "resnet50", "mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0")


def calibrate(network: torch.nn.Module) -> None:
    """With the statistics of one batch, the picture still matters in the last layer."""
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            module.weight.data.uniform_(0.1, 0.3)
            module.bias.data.normal_(0, 0.5)
    coarse = torch.nn.functional.interpolate(torch.rand(4, 3, 10, 10), size=320, mode="bilinear")
    with torch.no_grad():
        network.train()(0.8 * coarse + 0.2 * torch.rand(4, 3, 320, 320))
    network.eval()


def main() -> None:
    folder = Path(sys.argv[1]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, chdir(scratch):
        os.environ.update(YOLO_CONFIG_DIR=scratch, YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
        import ultralytics

        ultralytics.settings.update({"sync": False})
        for name in DETECTORS:
            model = ultralytics.YOLO(f"{name}.yaml")
            calibrate(model.model)
            exported = Path(model.export(format="onnx", imgsz=224 if name.endswith("-cls") else 640))
            exported.rename(folder / f"{name.replace('yolov5n', 'yolov5nu')}.onnx")
    for name in CLASSIFIERS:
        calibrate(network := torchvision.models.get_model(name))
        torch.onnx.export(network, (torch.rand(1, 3, 224, 224),), folder / f"{name}.onnx", dynamo=False)


if __name__ == "__main__":
    main()
