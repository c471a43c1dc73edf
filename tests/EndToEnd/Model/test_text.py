"""Text and number plates, with the real PP-OCR models that the package rapidocr holds."""

import importlib.util
import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

import color_models
import media
from live_run import write_pipeline
from test_drawing import install
from walkers import events_of
from workspace import ROOT

MODELS = Path(importlib.util.find_spec("rapidocr").origin).parent / "models"
LONG = "The quick brown fox jumps over the lazy dog again and again"


@pytest.fixture(autouse=True)
def text_models(workspace):
    workspace.environment["MXBASE_MODEL_PATH"] += f":{MODELS}"


def write(picture, text, x, y, degrees=0, scale=0.9):
    ink = cv2.putText(np.zeros(picture.shape[:2], np.uint8), text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, 255, 2, 16)
    ink = cv2.warpAffine(ink, cv2.getRotationMatrix2D((x, y), degrees, 1), picture.shape[1::-1])
    picture[:] = picture * (1 - ink[..., None] / 255)


@pytest.mark.parametrize("cards", [True, False])
def test_lines_are_found_straightened_and_read(workspace, cards):
    picture = np.full((500, 960, 3), 235, np.uint8)
    lines = {
        LONG: (20, 40, 0),
        "Gate 7 closed": (40, 250, 25),
        "EXIT ONLY": (760, 150, -90),
        "Platform 12": (400, 150, -30),
    }
    lines |= {"Short": (40, 400, 0), "with a longer neighbor": (40, 440, 0)}
    for text, place in lines.items():
        write(picture, text, *place)
    cv2.imwrite(str(workspace.folder / "in.png"), picture)
    files = [f"detect.model={MODELS}/PP-OCRv6_det_small.onnx", f"read_text.model={MODELS}/PP-OCRv6_rec_small.onnx"]
    workspace.mxpipe("run", "read-text", "-i", "in.png", *(() if cards else [f"--set={each}" for each in files]))
    found = {each["texts"]["read_text"]["text"]: each for each in workspace.records()[0]["objects"]}
    assert found.keys() == lines.keys()
    for text, (*_, degrees) in lines.items():
        (x0, y0), (x1, y1) = found[text]["corners"][:2]
        assert np.degrees(np.arctan2(y0 - y1, x1 - x0)) == pytest.approx(degrees, abs=3)


@pytest.mark.parametrize(
    ("keys", "named"), [({}, "add 'within: [text]'"), ({"within": "text", "pattern": "(a"}, "'pattern'")]
)
def test_a_mistake_is_named(workspace, keys, named):
    stages = [{"type": "detect", "model": "ppocr-detect-320"}, {"type": "read_text", "model": "ppocr-read"} | keys]
    assert (
        named in workspace.mxpipe("check", workspace.write("p.yaml", json.dumps({"stages": stages})), status=2).stderr
    )


@pytest.mark.parametrize(
    ("dictionary", "read"),
    [
        ("a\n \nb\n", "a b"),
        ("a\r\n \r\nb\r\n\r\n", "a b"),
        ("a \nb\nc", "abc"),
        ("a\n\nb\n", "line 2 of its labels is empty"),
    ],
)
def test_a_line_of_a_dictionary_may_hold_a_space(workspace, dictionary, read):

    classes = 4 if "empty" in read else 5
    stage = {"type": "read_text"} | install(workspace, "ctc", "keys.txt", np.eye(classes)[[1, 2, 3]])
    (workspace.models / "keys.txt").write_bytes(dictionary.encode())
    result = color_models.run(workspace, [np.full((64, 64, 3), 99, np.uint8)], stage, status=2 * ("empty" in read))
    assert read in (result if "empty" in read else [result[0]["texts"]["read_text"]["text"]])


def test_a_vehicle_votes_on_its_plate_and_its_events_carry_that(workspace):
    frames = np.zeros((24, 360, 320, 3), np.uint8)
    for number, frame in enumerate(frames[:20]):
        top = 10 + 10 * number
        frame[top : top + 130, 60:260] = (0, 255, 0)
        frame[top + 70 : top + 110, 75:245] = frame[top + 15 : top + 50, 110:210] = (120, 255, 120)
        write(frame, "TAXI", 125, top + 43)
        # One look misreads it, and the last ones find none.
        write(frame, "" if number > 13 else "XX 999 XX" if number == 2 else "AB 123 CD", 82, top + 100)
    (workspace.folder / "in.rgb").write_bytes(frames.tobytes())
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "320x360", "-r", 10, "-i", workspace.folder / "in.rgb"]
    media.ffmpeg(*raw, "-c:v", "libx264rgb", "-qp", 0, workspace.folder / "in.mp4")
    _, track, _, lines, plate, gate, *outputs = yaml.safe_load((ROOT / "pipelines/plates.yaml").read_text())["stages"]
    zone = {"type": "zone", "polygon": [[0, 0.6], [1, 0.6], [1, 1], [0, 1]]}
    finder = color_models.finder(workspace) | {"classes": ["green"]}
    stages = [finder, track, lines | {"within": ["green"]}, plate, gate, zone, *outputs]
    workspace.mxpipe("run", write_pipeline(workspace, {"in": "in.mp4"}, stages))
    told = {
        event["type"]: event["text"].replace(" ", "") for event in events_of(workspace.records()) if "track" in event
    }
    assert told == dict.fromkeys(("line_crossed", "zone_entered", "zone_left"), "AB123CD")
    assert workspace.records()[19]["objects"][0]["texts"]["plate"]["text"].replace(" ", "") == "AB123CD"


def test_the_shipped_pipeline_reads_a_real_plate(workspace):
    if not (data := os.environ.get("MXBASE_TEST_DATA")):
        pytest.skip("MXBASE_TEST_DATA is not set")
    workspace.environment["MXBASE_MODEL_PATH"] = f"{Path(data).resolve()}/models:{MODELS}"
    # The photo slides down, so that its taxi drives through the gate.
    photo = next(Path(data).resolve().rglob("000000423617.jpg"))
    slide = "scale=1280:-2,pad=iw:ih+400,crop=iw:ih-200:0:200-10*n"
    media.ffmpeg("-loop", 1, "-r", 10, "-i", photo, "-vf", slide, "-frames:v", 20, workspace.folder / "in.mp4")
    workspace.mxpipe("run", "plates", "-i", "in.mp4", "--set=gate.from=[0, 0.6]", "--set=gate.to=[1, 0.6]")
    assert "SHC7034X" in {event.get("text", "").replace(" ", "") for event in events_of(workspace.records())}
