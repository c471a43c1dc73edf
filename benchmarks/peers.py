"""The Python loops that MxBase is compared with. Each runs YOLOX-Nano and writes one .jsonl for each input.

usual  cv2.VideoCapture and ONNX Runtime with their default settings, one input after another.
tuned  a single-threaded process for each core; PyAV scales before it converts color; OpenVINO is fed uint8.
gated  tuned, as camera recorders run it: five frames a second are tested for motion, and detected if they show some.
floor  tuned, with decoding and inference alone: no pixel is converted and no box is made.
"""

import argparse
import json
import multiprocessing
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import yolox

Record = dict[str, Any]


def read_pictures(path: Path) -> Iterator[tuple[Record, yolox.Array]]:
    if path.is_dir():
        yield from (({"file": file.name}, cv2.imread(str(file))) for file in sorted(path.iterdir()))
        return
    capture = cv2.VideoCapture(str(path))
    while (picture := capture.read()[1]) is not None:
        yield {}, picture


# Each loop imports its own engine, so that no side is timed loading another's.
def usual_loop(options: argparse.Namespace, path: Path) -> Iterator[Record]:
    import onnxruntime

    session = onnxruntime.InferenceSession(options.model)
    for record, picture in read_pictures(path):
        canvas, scale = yolox.letterbox(picture)
        output = session.run(None, {"images": cv2.dnn.blobFromImage(canvas)})[0][0]
        yield record | {"objects": yolox.decode(output, scale, options.min_score, options.nms_iou)}


def single_threaded_request(model: Path, precision: str) -> Any:
    import openvino

    core = openvino.Core()
    steps = openvino.preprocess.PrePostProcessor(core.read_model(model))
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    settings = {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
    return core.compile_model(steps.build(), "CPU", settings).create_infer_request()


class MotionGate:
    """Holds a thumbnail of the brightness against its running mean. It is told where the camera's clock is."""

    CLOCK_ROWS = 12

    def __init__(self) -> None:
        self.mean: yolox.Array | None = None
        self.tests = 0

    def is_open(self, frame: Any) -> bool:
        if frame.time < self.tests / 5:
            return False
        self.tests += 1
        luma = np.frombuffer(frame.planes[0], np.uint8).reshape(frame.height, -1)
        thumbnail = cv2.blur(cv2.resize(luma, (192, 108), interpolation=cv2.INTER_NEAREST), (3, 3)).astype(np.float32)
        self.mean = thumbnail if self.mean is None else self.mean
        moved = np.count_nonzero(cv2.absdiff(thumbnail, self.mean)[self.CLOCK_ROWS :] > 25)
        cv2.accumulateWeighted(thumbnail, self.mean, 0.05)
        return bool(moved >= 10)


def tuned_loop(options: argparse.Namespace, path: Path) -> Iterator[Record]:
    import av

    cv2.setNumThreads(1)
    request = single_threaded_request(options.model, options.precision)
    canvas = request.get_input_tensor().data[0]
    canvas[:] = yolox.PAD_VALUE
    scaler, gate = av.video.reformatter.VideoReformatter(), MotionGate()
    with av.open(str(path)) as container:
        container.streams.video[0].thread_count = 1
        for frame in container.decode(video=0):
            if options.side == "floor":
                request.infer(share_outputs=True)
                yield {}
                continue
            if options.side == "gated" and not gate.is_open(frame):
                yield {}
                continue
            scale, width, height = yolox.fit(frame.width, frame.height)
            small = scaler.reformat(frame, width, height, "bgr24", interpolation="FAST_BILINEAR", threads=1)
            canvas[:height, :width] = small.to_ndarray()
            output = request.infer(share_outputs=True)[0][0]
            yield {"objects": yolox.decode(output, scale, options.min_score, options.nms_iou)}


def process(options: argparse.Namespace, path: Path) -> None:
    loop = usual_loop if options.side == "usual" else tuned_loop
    records = [{"source": path.stem, "frame": number} | record for number, record in enumerate(loop(options, path))]
    (options.output / f"{path.stem}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("side", choices=["usual", "tuned", "gated", "floor"])
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32", help="of all but usual")
    parser.add_argument("--min-score", type=float, default=0.3)
    parser.add_argument("--nms-iou", type=float, default=0.45)
    options = parser.parse_args()

    options.output.mkdir(parents=True, exist_ok=True)
    if options.side == "usual":
        for path in options.inputs:
            process(options, path)
    else:
        with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
            pool.map(partial(process, options), options.inputs, chunksize=1)


if __name__ == "__main__":
    main()
