"""The native engine beside OpenVINO and ONNX Runtime, on one core, with the same input and precision."""

import json
import os
from collections.abc import Iterator
from importlib.metadata import files
from pathlib import Path
from typing import NamedTuple

from clips import ffmpeg
from harness import PROGRAMS, Harness, Record, execute, test_data
from report import Row, hardware

MOST_GAP = 1e-3
COSTLIEST = 10
PEERS = ("openvino", "onnxruntime")
HELD_TO_AVX2 = ("MXBASE_INSTRUCTIONS=avx2", "ONEDNN_MAX_CPU_ISA=AVX2")
TARGETS = {"yolox_nano": 2.2, "yolov5n": 1.3, "yolov8n": 1.3, "yolo11n": 1.3}
TARGETS_WITH_AVX2 = TARGETS | {"yolox_nano": 1.7}


class Model(NamedTuple):
    path: Path
    width: int
    height: int
    divisor: int
    trained: bool = True


def models(harness: Harness) -> list[Model]:
    data = test_data() / "models"
    found = [
        Model(data / "yolox_nano.onnx", 416, 416, 1),
        Model(data / "copyleft/yolov5n.onnx", 640, 640, 255),
        Model(data / "face_detection_yunet_2023mar.onnx", 640, 640, 1),
        Model(data / "yunet_s_dynamic.onnx", 320, 320, 1),
        Model(data / "person-reidentification-retail-0288.onnx", 128, 256, 1),
        Model(data / "selfie_segmentation_landscape.onnx", 256, 144, 255),
        Model(data / "squeezenet_fp16.onnx", 224, 224, 1),
    ]
    for path in sorted(harness.exported.glob("*.onnx")):
        side = 640 if path.stem.startswith("yolo") and not path.stem.endswith("-cls") else 224
        found.append(Model(path, side, side, 255, trained=False))
    return found


def time_model(harness: Harness, model: Model, *more: object, precision: str = "fp32", held: bool = False) -> Record:
    picture = harness.scratch / "people.png"
    if not picture.exists():
        ffmpeg("-ss", 20, "-i", os.environ["MXBASE_TEST_VIDEO"], "-frames:v", 1, picture)
    library = next(file.locate() for file in files("onnxruntime") or [] if file.name.startswith("libonnxruntime.so"))
    # ONNX Runtime has no switch for its instructions, so it sits out where the others are held.
    variables = (*HELD_TO_AVX2, "MXBASE_ONNXRUNTIME=none") if held else (f"MXBASE_ONNXRUNTIME={library}",)
    command = ["env", *variables, "taskset", "-c", max(os.sched_getaffinity(0)), PROGRAMS / "network_benchmark"]
    command += [model.path, picture, model.width, model.height, model.divisor, precision, 3 * harness.rounds, *more]
    return dict(json.loads(execute(*command).stdout))


def speed_row(name: str, report: Record, target: float) -> Row:
    if "error" in report["native"]:
        return Row(name, report["native"]["error"], met=False)
    ms = {engine: 1000 * report[engine]["seconds"] for engine in ("native", *PEERS) if "seconds" in report[engine]}
    ratio = min(ms[peer] for peer in PEERS if peer in ms) / ms["native"]
    times = ", ".join(f"{engine} {value:.1f}" for engine, value in ms.items())
    return Row(name, f"{times} ms: {ratio:.2f}x", f"at least {target}x", ratio >= target)


def measure(harness: Harness) -> Iterator[Row]:
    ways = [("fp32", False)]
    ways += [("fp32", True)] if "avx512f" in hardware() else []
    ways += [("bf16", False)] if "avx512_bf16" in hardware() else []
    if not harness.exported.is_dir():
        yield Row("The graphs of Ultralytics and torchvision", "skipped: see benchmarks/export_models.py")
    for model in models(harness):
        for precision, held in ways:
            report = time_model(harness, model, precision=precision, held=held)
            name = f"{model.path.stem} in {precision}{', held to AVX2' if held else ''}"
            targets = TARGETS if "avx512f" in hardware() and not held else TARGETS_WITH_AVX2
            yield speed_row(name, report, targets.get(model.path.stem, 1))
            if precision == "fp32" and not held and "gap" in report["native"]:
                ours, theirs = report["native"]["gap"], report["openvino"]["gap"]
                result = f"{ours:.1e} (OpenVINO: {theirs:.1e})"
                # Random weights can make much of any rounding, so they have no target.
                target = (f"within {MOST_GAP}", ours <= MOST_GAP) if model.trained else ("", None)
                yield Row(f"{name}, against ONNX Runtime's outputs", result, *target)


def layers(harness: Harness) -> Iterator[Row]:
    """Where the time goes in the headline's model, as a pipeline runs it."""
    model = models(harness)[0]._replace(height=240)
    report = time_model(harness, model, "yolox", 0.1)
    passes, peak = report["profile"]["passes"], report["profile"]["peak"]
    yield Row("YOLOX-Nano at 416x240, specialized", f"{1000 * report['native']['seconds']:.2f} ms")
    yield Row("The core's peak", f"{peak / 1e9:.1f} billion multiply-adds a second")
    gated = sum(each["seconds"] for each in passes if each["layers"][0]["gated"])
    yield Row("The gated layers", f"{1000 * gated:.2f} ms")
    dense = [each for each in passes if not each["layers"][0]["gated"]]
    for each in sorted(dense, key=lambda each: -each["seconds"])[:COSTLIEST]:
        steps = each["layers"]
        kinds = ", ".join(dict.fromkeys(step["kernel"] for step in steps))
        plain, done = (sum(step[key] for step in steps) / each["seconds"] / peak for key in ("multiply_adds", "done"))
        result = f"{1000 * each['seconds']:.2f} ms; {done:.0%} of the peak"
        result += f", and {plain:.0%} by the plain count" if plain > done else ""
        yield Row(f"{len(steps)} layer(s), {steps[0]['input']} to {steps[-1]['output']}: {kinds}", result)
