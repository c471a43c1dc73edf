"""mxbase.Pipeline: results, pushing, pictures and errors."""

import dataclasses
import gc
import json
import os
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

import color_models
import media
from python_package import DETECT, PUSHED, inside_workspace, mxbase  # noqa: F401
from walkers import COUNT, walkers
from workspace import ROOT, read_records

WRITE = {"type": "write_jsonl"}


def noise(seed=0, shape=(48, 64, 3)):
    return np.random.default_rng(seed).integers(1, 256, shape, np.uint8)


def test_results_are_those_of_mxpipe(real_workspace, real_model, people_video):
    video = media.first_frames(people_video, 4, real_workspace.folder / "people.avi")
    file = ROOT / "pipelines/count-people.yaml"
    real_workspace.mxpipe("run", file, "-i", video, "--set", f"detect.model={real_model}")
    pipeline = mxbase.Pipeline(file, inputs=video, output_folder="own", overrides={"detect.model": real_model})
    results, records = list(pipeline), real_workspace.records()

    assert [result.to_dict() for result in results] == records
    assert read_records(real_workspace.folder / "own/results.jsonl") == records
    last, record = results[-1], records[-1]
    assert (last.source, last.frame, last.width, last.height, last.error) == ("people", 3, 768, 576, None)
    assert [one.track for one in last.objects] == [one.get("track") for one in record["objects"]]
    assert any(one.track and one.label == "person" for one in last.objects)
    np.testing.assert_allclose([one.box for one in last.objects], [one["box"] for one in record["objects"]], atol=0.01)
    assert pipeline.summary.frames == 4
    assert pipeline.summary.sources[0].lines == last.lines


def test_counts_are_those_of_the_json(workspace):
    zone = {"type": "zone", "name": "all", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    pipeline = mxbase.Pipeline({"sources": {"a": walkers(workspace, 1)}, "stages": [*COUNT, zone]})
    results = [result for result in pipeline if result.frame is not None]
    for result in results:
        line, record = result.lines["door"], result.to_dict()
        assert (line.in_, line.out) == (record["lines"]["door"]["in"], record["lines"]["door"]["out"])
        assert dataclasses.asdict(result.zones["all"]) == record["zones"]["all"]
    assert line.in_ + line.out == max(result.zones["all"].count for result in results) == 1
    assert line.by_label == {"person": mxbase.Crossings(line.in_, line.out)}


def test_run_gives_a_summary_and_can_resume(workspace, clip):
    def run():
        config = {"stages": [DETECT, WRITE]}
        return mxbase.Pipeline(config, inputs={"a": clip, "b": clip}, summary_file="s.json", resume=True).run()

    summary = run()
    assert [(one.name, one.status, one.frames) for one in summary.sources] == [("a", "done", 5), ("b", "done", 5)]
    assert json.loads(summary.to_json())["objects"] == summary.objects == len(workspace.records()) == 10
    assert pickle.loads(pickle.dumps(summary)) == summary
    assert run().finished_earlier == 2


def test_overrides_take_python_values(workspace, clip):
    overrides = {
        "detect.classes": ("cat", "dog"),
        "detect.min_score": np.float32(0.5),
        "decode.max_frames": 2,
        "decode.skip_loop_filter": True,
        "write_jsonl.path": workspace.folder / "{source}.jsonl",
    }
    mxbase.Pipeline({"stages": [DETECT, WRITE]}, inputs=[clip], overrides=overrides, threads=1).run()
    assert [record["objects"] for record in read_records(workspace.folder / "clip.jsonl")] == [[], []]


def test_mistakes_name_their_place_in_the_dict():
    with pytest.raises(mxbase.ConfigError) as raised:
        mxbase.Pipeline({"stages": [DETECT | {"min_score": 7}, {"type": "trak"}]})
    assert [line.split(":")[0] for line in str(raised.value).splitlines()] == ["stages[0].min_score", "stages[1].type"]
    with pytest.raises(mxbase.ConfigError, match=r"stages\[0\].classes: .* set"):
        mxbase.Pipeline({"stages": [DETECT | {"classes": {"cat"}}]})
    with pytest.raises(mxbase.ConfigError, match=r"absent\.yaml"):
        mxbase.Pipeline("absent.yaml")


def test_a_source_that_is_named_after_its_url_shows_no_password():
    cameras = {url: url for url in ["rtsp://admin:hunter2@127.0.0.1/main"]}
    for config, keywords in [({"sources": cameras}, {}), ({}, {"inputs": cameras})]:
        with pytest.raises(mxbase.Error, match=r"127\.0\.0\.1/main") as raised:
            mxbase.Pipeline(config | {"stages": [DETECT]}, **keywords)
        assert "hunter2" not in str(raised.value)


def test_a_failed_source_is_raised_after_the_others_results(workspace, clip):
    pipeline = mxbase.Pipeline({"stages": [DETECT]}, inputs=[workspace.write("bad.mp4", "no video"), clip])
    frames = []
    with pytest.raises(mxbase.RunError, match=r"^bad: ") as raised:
        frames.extend(result.frame for result in pipeline if result.source == "clip")
    assert frames == list(range(5))
    assert pickle.loads(pickle.dumps(raised.value)).summary == pipeline.summary


def test_a_run_that_cannot_start_raises(workspace, clip):
    (workspace.models / "yolox-nano.onnx").write_text("damaged")
    with pytest.raises(mxbase.Error, match="yolox-nano"):
        list(mxbase.Pipeline({"stages": [DETECT]}, inputs=clip))


def test_misuse_is_named(clip):
    pipeline = mxbase.Pipeline({"stages": [DETECT]}, inputs=clip)
    assert "detect" in pipeline.explain()
    with pytest.raises(ValueError, match="not been started"):
        pipeline.wait()
    pipeline.run()
    with pytest.raises(ValueError, match="only once"):
        iter(pipeline)


def test_nothing_is_not_taken_for_something(workspace, clip):
    config = {"sources": {"own": clip}, "stages": [DETECT, WRITE]}
    with pytest.raises(mxbase.InvalidArgumentError, match="inputs is empty"):
        mxbase.Pipeline(config, inputs=workspace.folder.glob("*.absent"))
    with pytest.raises(mxbase.ConfigError, match=r"write_jsonl\.path: .* not NoneType"):
        mxbase.Pipeline(config, overrides={"write_jsonl.path": None})


def test_a_path_is_not_cut_short_at_a_nul(clip):
    with pytest.raises(mxbase.ConfigError, match="'uri' holds a NUL"):
        mxbase.Pipeline({"stages": [DETECT]}, inputs=f"{clip}\0.avi")


def test_a_name_that_is_not_utf8_comes_back(workspace, clip):
    name = os.fsdecode(b"caf\xe9.mp4")
    shutil.copy(clip, workspace.folder / name)
    result = next(iter(mxbase.Pipeline({"stages": [DETECT]}, inputs=name)))
    assert os.path.basename(result.file) == name


def test_timestamps_are_datetimes(clip):
    sources = {"a": {"uri": clip, "start_time": "2026-03-01T08:00:00Z"}}
    results = list(mxbase.Pipeline({"sources": sources, "stages": [DETECT]}))
    assert results[1].timestamp == datetime(2026, 3, 1, 8, 0, 0, 40000, UTC)


def test_break_stops_the_run_and_finishes_the_outputs(workspace, clip):
    config = {"sources": {"a": {"uri": clip, "loop": True}}, "stages": [DETECT, {"type": "write_video"}]}
    pipeline = mxbase.Pipeline(config)
    for result in pipeline:
        if result.frame == 7:
            break
    assert pipeline.summary.frames > 7
    assert sum(map(media.frame_count, workspace.out.glob("*.mp4"))) == pipeline.summary.frames


def test_stop_ends_an_iteration_without_losing_results(clip):
    pipeline = mxbase.Pipeline({"sources": {"a": {"uri": clip, "loop": True}}, "stages": [DETECT]})
    frames = []
    for result in pipeline:
        frames.append(result.frame)
        pipeline.stop()
    assert frames == list(range(pipeline.summary.frames))


def test_sources_come_and_go(clip):
    with mxbase.Pipeline({"stages": [DETECT]}, run_until_stopped=True) as pipeline:
        results = iter(pipeline)
        pipeline.add_source("door", uri=clip, loop=True)
        assert next(results).source == "door"
        assert [(one.name, one.status) for one in pipeline.sources()] == [("door", "running")]
        assert pipeline.progress().sources == 1
        pipeline.remove_source("door")
        with pytest.raises(mxbase.NotFoundError, match="hall"):
            pipeline.remove_source("hall")
    assert pipeline.summary.frames > 0


@pytest.mark.pixels
def test_pictures_are_read_only_views_that_outlive_the_pipeline(clip):
    results = list(mxbase.Pipeline({"stages": [DETECT]}, inputs=clip, threads=1))
    assert results[0].picture.format == "i420"
    planes = [plane for result in results for plane in result.picture.planes]
    rgb, bgr = results[0].picture.to_rgb(), results[0].picture.to_bgr()
    del results
    gc.collect()
    mxbase.Pipeline({"stages": [DETECT]}, inputs=clip).run()

    assert b"".join(plane.tobytes() for plane in planes) == media.ffmpeg("-i", clip, "-f", "rawvideo", "-")
    assert not planes[0].flags.owndata
    with pytest.raises(ValueError, match="read-only"):
        planes[0][0, 0] = 0
    with pytest.raises(ValueError, match="WRITEABLE"):
        planes[0].flags.writeable = True
    expected = media.ffmpeg("-i", clip, "-frames:v", 1, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    assert np.abs(rgb.ravel().astype(int) - np.frombuffer(expected, np.uint8)).mean() < 2
    np.testing.assert_array_equal(bgr, rgb[..., ::-1])


@pytest.mark.pixels
def test_pushed_arrays_are_copied_and_come_back_in_order():
    pipeline = mxbase.Pipeline({"sources": PUSHED, "stages": [DETECT]})

    def produce():
        reused = noise()
        try:
            for number in range(40):
                reused[:] = noise(number)
                pipeline.push("app", reused, time=100 + number / 4, tag=str(number))
        finally:
            pipeline.end_of_stream("app")

    with ThreadPoolExecutor() as pool:
        produced = pool.submit(produce)
        results = list(pipeline)
        produced.result()
    assert [(result.tag, result.time) for result in results] == [(str(number), number / 4) for number in range(40)]
    for number, result in enumerate(results):
        np.testing.assert_array_equal(result.picture.to_bgr(), noise(number))


@pytest.mark.pixels
def test_any_layout_and_format_can_be_pushed(workspace):
    pixels = color_models.paint((128, 128), ("red", [8, 16, 40, 48]))
    bgr = np.ascontiguousarray(pixels[..., ::-1])
    nv12 = mxbase.Operator("convert_color", from_="rgb", to="nv12").run(pixels)
    pictures = [
        bgr,
        pixels[..., ::-1],
        np.asfortranarray(bgr),
        np.pad(bgr, ((3, 3), (5, 5), (0, 0)))[3:-3, 5:-5],
        bgr.repeat(2, axis=1)[:, ::2],
        mxbase.Picture((pixels,), "rgb"),
        mxbase.Picture(tuple(nv12), "nv12"),
        b"P6 128 128 255\n" + pixels.tobytes(),
    ]
    with mxbase.Pipeline({"sources": PUSHED, "stages": [color_models.finder(workspace)]}) as pipeline:
        results = iter(pipeline)
        for picture in pictures:
            pipeline.push("app", picture)
            (found,) = next(results).objects
            assert (found.label, found.box) == ("red", pytest.approx((8, 16, 40, 48), abs=1))


def test_push_tells_full_from_closed():
    pipeline = mxbase.Pipeline({"sources": PUSHED, "stages": [DETECT]})
    assert [pipeline.push("app", noise(), wait=False) for _ in range(9)] == [True] * 8 + [False]
    threading.Timer(0.2, pipeline.stop).start()
    with pytest.raises(mxbase.ClosedError, match="app"):
        pipeline.push("app", noise())


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (np.zeros((4, 4, 3)), r"float64\[4, 4, 3\]"),
        (np.zeros(16, np.uint8), r"uint8\[16\]"),
        (np.zeros((4, 4, 4), np.uint8), r"uint8\[4,4,4\]"),
        (np.zeros((0, 4, 3), np.uint8), "4x0"),
        (mxbase.Picture((noise(),), "rbg"), "rbg"),
        (mxbase.Picture((noise()[..., 0],), "i420"), "3 planes"),
        (mxbase.Picture(()), "plane"),
    ],
)
def test_a_wrong_picture_is_named(picture, message):
    with pytest.raises(mxbase.Error, match=message):
        mxbase.Pipeline({"sources": PUSHED, "stages": [DETECT]}).push("app", picture)


def test_a_failed_frame_has_an_error_and_no_picture():
    pipeline = mxbase.Pipeline({"sources": PUSHED, "stages": [DETECT]})
    pipeline.push("app", b"no image", tag="broken")
    with pytest.raises(mxbase.RunError, match=r"^app: "), pipeline:
        result = next(iter(pipeline))
    assert (result.tag, bool(result.error), result.has_picture) == ("broken", True, False)
    with pytest.raises(mxbase.NotFoundError, match="no picture"):
        _ = result.picture
