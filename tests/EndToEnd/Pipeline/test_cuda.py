"""Pipelines with `device: cuda`: without a GPU, on the checking device, and on a GPU."""

import json
import os

import cv2
import numpy as np
import pytest

import color_models
import media
from gpu import has_cuda_provider, needs_cuda_provider, require_gpu
from workspace import DETECT, error_lines

ON_GPU = ("--set", "detect.device=cuda")
FRAMES = 40
# So that a GPU's machine needs only one engine.
CPU_ENGINE = {"engine": "onnxruntime"} if os.environ.get("MXBASE_ONNXRUNTIME") else {}


@pytest.fixture
def no_gpu(workspace):
    workspace.environment["CUDA_VISIBLE_DEVICES"] = ""
    return workspace


@pytest.fixture
def gpu(workspace):
    require_gpu(workspace)
    return workspace


def write_stages(workspace, *stages):
    return workspace.write("pipeline.yaml", json.dumps({"stages": stages}))


@pytest.mark.parametrize("hides_onnxruntime", [False, True])
def test_check_needs_no_gpu(no_gpu, hides_onnxruntime):
    if hides_onnxruntime:
        no_gpu.environment["MXBASE_ONNXRUNTIME"] = "absent.so"
    assert no_gpu.mxpipe("check", DETECT, *ON_GPU).stdout.endswith(": ok\n")
    assert "person" in no_gpu.mxpipe("check", DETECT, *ON_GPU, "--set", "detect.classes=persn", status=2).stderr


@pytest.mark.parametrize("stage", ["detect", "decode"])
@pytest.mark.parametrize("command", ["run", "explain", "tune", "bench"])
def test_all_else_says_that_there_is_no_gpu(no_gpu, clip, command, stage):
    result = no_gpu.mxpipe(command, DETECT, "-i", clip, "--set", f"{stage}.device=cuda", status=2)
    (line,) = error_lines(result)
    assert "the pipeline has 'device: cuda': cannot open the device 'cuda': " in line
    assert not no_gpu.out.exists()


def test_the_device_may_be_in_capitals(no_gpu, clip):
    result = no_gpu.mxpipe("explain", DETECT, "-i", clip, "--set", "detect.device=CUDA", status=2)
    assert "the pipeline has 'device: cuda'" in result.stderr


def test_a_source_can_ask_for_the_gpu(no_gpu, clip):
    sources = {"a": {"uri": str(clip), "device": "cuda"}}
    pipeline = no_gpu.write("pipeline.yaml", json.dumps({"sources": sources, "stages": []}))
    assert "'device: cuda'" in no_gpu.mxpipe("run", pipeline, status=2).stderr


def test_openvino_does_not_run_on_a_gpu(no_gpu):
    result = no_gpu.mxpipe("check", DETECT, *ON_GPU, "--set", "detect.engine=openvino", status=2)
    assert "--set detect.engine: 'engine: openvino' runs only with 'device: cpu'" in result.stderr


def track_people(workspace, video, model, *before, options=(), **keys):
    if model != "yolox-nano":
        pytest.skip("the fallback detector is slow, and no ONNX file")
    detect = {"type": "detect", "model": model, "classes": ["person"], "min_score": 0.1, "precision": "fp32"}
    decode = {"type": "decode", "max_frames": FRAMES}
    stages = (decode, *before, detect | CPU_ENGINE | keys, {"type": "track"}, {"type": "write_jsonl"})
    workspace.mxpipe("run", write_stages(workspace, *stages), "-i", video, *options)
    records = workspace.records()
    assert len(records) == FRAMES
    assert any("track" in found for found in records[-1]["objects"])
    return records


def test_the_tracker_sees_the_same_colors_on_a_separate_card(real_workspace, people_video, real_model):
    # After an operator the picture is on the card alone.
    flip = {"type": "op", "op": "flip"}
    expected = track_people(real_workspace, people_video, real_model, flip)
    real_workspace.environment["MXBASE_CHECKING"] = "1"
    assert track_people(real_workspace, people_video, real_model, flip) == expected


def pictures_of(workspace, video, device):
    write = {"type": "write_images", "path": device + "/{frame}.png"}
    workspace.mxpipe("run", write_stages(workspace, {"type": "decode", "device": device}, write), "-i", video)
    return np.array([cv2.imread(str(path)) for path in sorted((workspace.out / device).iterdir())], int)


@pytest.mark.parametrize(
    ("codec", "pixels", "size", "more", "where", "levels"),
    [
        ("libx264", "yuv420p", "320x180", (), "GPU", 1),
        ("libx264", "yuvj420p", "320x180", ("-colorspace", "bt709", "-refs", 16), "GPU", 1),
        ("libx264", "yuv420p", "320x192", ("-bsf:v", "h264_metadata=crop_left=64:crop_top=6"), "GPU", 1),
        ("libx265", "yuv420p", "320x180", (), "GPU", 1),
        ("libx265", "yuv444p", "320x180", (), "GPU", 1),
        # The CPU dithers 10 bits to 8, and the GPU rounds them.
        ("libx265", "yuv420p10le", "320x180", (), "GPU", 4),
        ("libvpx-vp9", "yuv420p", "320x180", (), "GPU", 1),
        ("libvpx-vp9", "yuv420p", "321x181", (), "CPU", 1),
        ("libx264", "yuv420p", "32x16", (), "CPU", 1),
        ("libx264", "yuv420p10le", "320x180", (), "CPU", 1),
        ("libx264", "yuv422p", "320x180", (), "CPU", 1),
        ("mpeg4", "yuv420p", "320x180", (), "CPU", 1),
    ],
)
def test_a_gpu_decodes_what_it_can_to_the_same_pictures(gpu, codec, pixels, size, more, where, levels):
    video = gpu.folder / "clip.mkv"
    source = ("-f", "lavfi", "-i", "testsrc2=rate=25", "-s", size, "-frames:v", FRAMES)
    media.ffmpeg(*source, "-c:v", codec, "-pix_fmt", pixels, *more, video)
    expected = pictures_of(gpu, video, "cpu")
    pictures = pictures_of(gpu, video, "cuda")
    assert len(pictures) == FRAMES
    assert pictures.shape == expected.shape
    assert np.abs(pictures - expected).max() <= levels
    lines = gpu.mxpipe("explain", "pipeline.yaml", "-i", video).stdout.splitlines()
    assert next(line for line in lines if "on the " in line).strip().startswith(f"on the {where}")


@pytest.mark.parametrize(
    "setting", ["decode.device=cuda", pytest.param("detect.device=cuda", marks=needs_cuda_provider)]
)
@pytest.mark.parametrize("keys", [{}, {"interval": "auto"}, {"tiles": [2, 1]}], ids=str)
def test_a_gpu_finds_the_same_people(real_workspace, people_video, real_model, setting, keys):
    require_gpu(real_workspace)
    video = real_workspace.folder / "people.mp4"
    media.ffmpeg("-i", people_video, "-frames:v", FRAMES, "-c:v", "libx264", video)
    expected = track_people(real_workspace, video, real_model, **keys)
    records = track_people(real_workspace, video, real_model, options=("--set", setting), **keys)
    misses = [
        min(np.abs(np.subtract(found["box"], other["box"])).max() for other in record["objects"])
        for wanted, record in zip(expected, records, strict=True)
        for found in wanted["objects"]
        if found["score"] > 0.6
    ]
    assert len(misses) > FRAMES
    assert np.percentile(misses, 95) < 2


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda_provider)])
def test_a_cascade_runs_on_a_gpu(gpu, device):
    picture = color_models.paint((256, 128), ("red", (16, 16, 64, 96)), ("blue", (128, 32, 224, 64)))
    finder = color_models.finder(gpu) | CPU_ENGINE | {"device": device}
    classifier = color_models.classifier(gpu) | CPU_ENGINE | {"within": ["red", "blue"]}
    (record,) = color_models.run(gpu, [picture], {"type": "decode", "device": "cuda"}, finder, classifier)
    found = sorted((each["label"], each["classes"]["color"][0]["label"]) for each in record["objects"])
    assert found == [("blue", "blue"), ("red", "red")]


def test_a_gpu_draws_and_writes_video(gpu, clip):
    options = [f"--set=detect.{key}={value}" for key, value in CPU_ENGINE.items()]
    gpu.detect("-i", clip, "--set", "decode.device=cuda", *options)
    assert media.frame_count(gpu.out / "clip.mp4") == media.CLIP_FRAMES
    assert gpu.labels() == {"person"}


@pytest.mark.skipif(has_cuda_provider() or not CPU_ENGINE, reason="needs the CPU build of ONNX Runtime")
def test_a_library_with_no_cuda_provider_is_named(gpu, clip):
    assert "onnxruntime-gpu" in gpu.detect("-i", clip, *ON_GPU, status=2).stderr
