"""Thinning, looping, start times, batches of frames and mosaics."""

import json
import shutil

import pytest
from onnx import TensorProto, helper

import media

pytestmark = pytest.mark.pixels

MOVING = ["-f", "lavfi", "-i", "testsrc2=size=96x64:rate=25:duration=4"]
KINDS = {
    "camera.mp4": ["-c:v", "libx264", "-bf", 0, "-g", 10],
    "reordered.mkv": ["-c:v", "libx264", "-x264-params", "bframes=3:b-adapt=0:open-gop=1:keyint=12"],
    "reordered.h264": ["-c:v", "libx264", "-bf", 3],
    "stills.avi": ["-c:v", "mjpeg"],
}


def run(workspace, sources, *stages, options=(), status=0):
    pipeline = {"sources": sources, "stages": [*stages, {"type": "write_jsonl"}]}
    return workspace.mxpipe("run", workspace.write("pipeline.yaml", json.dumps(pipeline)), *options, status=status)


def by_source(workspace):
    sources = {}
    for record in workspace.records():
        sources.setdefault(record["source"], []).append(record)
    return sources


@pytest.mark.parametrize("name", KINDS)
def test_max_fps_gives_the_very_frames_of_a_full_run(workspace, name):
    media.ffmpeg(*MOVING, *KINDS[name], workspace.folder / name)
    steps = {5: 5, 1: 25, 25: 1, 60: 1}
    sources = {"all": name} | {f"at{fps}": {"uri": name, "max_fps": fps} for fps in steps}
    run(workspace, sources, {"type": "write_images", "path": "{source}/{frame}.ppm"})
    records = by_source(workspace)
    assert len(records["all"]) == 100
    for fps, step in steps.items():
        taken = [(record["frame"], record["time"]) for record in records[f"at{fps}"]]
        assert taken == [(record["frame"], record["time"]) for record in records["all"][::step]]
        for frame, _ in taken:
            picture = f"{frame}.ppm"
            assert (workspace.out / f"at{fps}" / picture).read_bytes() == (workspace.out / "all" / picture).read_bytes()


def test_a_loop_goes_on_counting_and_keeps_no_file_waiting(workspace):
    media.ffmpeg(*MOVING, *KINDS["reordered.mkv"], workspace.folder / "a.mkv")
    loop = {"uri": "a.mkv", "loop": True, "max_frames": 250}
    run(workspace, {"every": loop, "thin": loop | {"max_fps": 1, "max_frames": 10}})
    records = by_source(workspace)
    assert [(record["frame"], record["time"]) for record in records["every"]] == [(n, n / 25) for n in range(250)]
    assert [(record["frame"], record["time"]) for record in records["thin"]] == [(25 * n, n) for n in range(10)]


@pytest.mark.parametrize(
    ("name", "start_time", "expected"),
    [
        ("a.mp4", "2026-03-01T08:00:00+02:00", "2026-03-01T06:00:00"),
        ("a.mp4", "2026-07-01 08:00", "2026-07-01T06:00:00"),
        ("cam01_20260301_080005.mp4", "from_name", "2026-03-01T07:00:05"),
        ("ch2 2026-07-01 at 08.00.05.mp4", "from_name", "2026-07-01T06:00:05"),
        ("20260301T080005Z-20260301T090000Z.mp4", "from_name", "2026-03-01T08:00:05"),
        ("door 01-03-2026_080005.mp4", "%d-%m-%Y_%H%M%S", "2026-03-01T07:00:05"),
    ],
)
def test_start_time(workspace, clip, name, start_time, expected):
    shutil.copy(clip, workspace.folder / name)
    run(workspace, {"a": {"uri": name, "start_time": start_time, "time_zone": "Europe/Paris"}})
    assert [record["timestamp"] for record in workspace.records()[:2]] == [expected + ".000Z", expected + ".040Z"]


def test_a_name_without_a_time_fails_that_file_alone(workspace, clip):
    for name in ("20260301_080005.mp4", "20260231_080005.mp4"):
        shutil.copy(clip, workspace.folder / name)
    result = run(workspace, [{"uri": "*.mp4", "start_time": "from_name"}], status=1)
    assert "'20260231_080005.mp4' holds no date" in result.stderr
    assert list(by_source(workspace)) == ["20260301_080005"]


def install_meter(workspace, batch, card_keys):
    """A model whose one box is as wide as the picture is bright."""
    graph = helper.make_graph(
        [
            helper.make_node("GlobalAveragePool", ["images"], ["mean"]),
            helper.make_node("Squeeze", ["mean"], ["level"], axes=[3]),
            helper.make_node("Add", ["answer", "level"], ["logits"]),
            helper.make_node("Mul", ["ones", "level"], ["boxes"]),
        ],
        "meter",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, (batch or "n", 1, 16, 16))],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("logits", "boxes")],
        [
            helper.make_tensor("answer", TensorProto.FLOAT, (1, 1, 2), [9, 0]),
            helper.make_tensor("ones", TensorProto.FLOAT, (1, 1, 4), [1] * 4),
        ],
    )
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
    (workspace.models / "meter.onnx").write_bytes(model.SerializeToString())
    preprocess = {"size": [16, 16], "color": "gray", "fit": "stretch", "divide_by": 512}
    card = {"weights": {"file": "meter.onnx"}, "preprocess": preprocess, "decoder": "detr", "labels": ["light"]}
    workspace.write("models/meter.yaml", json.dumps(card | card_keys))


@pytest.mark.parametrize(("sources", "live"), [(1, False), (3, False), (7, False), (1, True)])
def test_batches_give_each_frame_its_own_answer(workspace, sources, live):
    for n in range(sources):
        light = f"nullsrc=size=32x32:rate=25:duration=0.2,geq=lum=40+25*{n}+4*N:cb=128:cr=128"
        media.ffmpeg("-f", "lavfi", "-i", light, workspace.folder / f"{n}.y4m")
    answers = []
    for batch, card_keys in ((1, {}), (4, {}), (None, {"batch": 3})):
        install_meter(workspace, batch, card_keys)
        shutil.rmtree(workspace.out, ignore_errors=True)
        source = {"uri": "*.y4m", "realtime": live, "max_delay": 600}
        run(workspace, [source], {"type": "detect", "model": "meter", "precision": "fp32"})
        frames = [record for record in workspace.records() if record["frame"] is not None]
        answers.append({(record["source"], record["frame"]): record["objects"][0]["box"][2] for record in frames})
    assert len(set(answers[0].values())) == 5 * sources
    assert answers[0] == answers[1] == answers[2]


def test_a_mosaic_shows_each_source_in_its_tile_whatever_the_threads(workspace):
    colors = {"red": (255, 0, 0), "lime": (0, 255, 0), "blue": (0, 0, 255)}
    for seconds, color in enumerate(colors, 1):
        video = f"color={color}:size=64x64:rate={10 * seconds}:duration={seconds}"
        media.ffmpeg("-f", "lavfi", "-i", video, workspace.folder / f"{color}.mp4")
    stages = [
        {"type": "detect", "model": "yolox-nano"},
        {"type": "mosaic", "size": [256, 256], "fps": 2},
        {"type": "write_video"},
        {"type": "write_images", "path": "{frame}.ppm"},
    ]
    outputs = []
    for threads in (1, 8):
        run(workspace, {color: f"{color}.mp4" for color in colors}, *stages, options=["--threads", threads])
        outputs.append([(workspace.out / name).read_bytes() for name in ("results.jsonl", "mosaic.mp4")])
    assert outputs[0] == outputs[1]
    assert [(record["source"], record["time"]) for record in workspace.records()] == [
        ("mosaic", n / 2) for n in range(7)
    ]
    corners = [[round(edge // 128) for edge in found["box"][:2]] for found in workspace.records()[0]["objects"]]
    assert corners == [[0, 0], [1, 0], [0, 1]]

    def middles(frame):
        pixels = (workspace.out / f"{frame}.ppm").read_bytes()[-256 * 256 * 3 :]
        starts = [3 * (256 * y + x) for y in (64, 192) for x in (64, 192)]
        return [tuple(255 * (level > 128) for level in pixels[start : start + 3]) for start in starts]

    black = (0, 0, 0)
    assert middles(0) == [*colors.values(), black]
    assert middles(6) == [black, black, colors["blue"], black]
