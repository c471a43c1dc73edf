"""Stages that are Python functions."""

import dataclasses
import threading
from collections import defaultdict

import numpy as np
import pytest

import color_models
from python_package import DETECT, PUSHED, inside_workspace, mxbase  # noqa: F401
from walkers import walkers


def pipeline_with(function, clip, *later, **keys):
    config = {"stages": [DETECT, {"type": "own"} | keys, *later]}
    return mxbase.Pipeline(config, inputs=clip, stages={"own": function})


def test_frames_come_in_order_and_later_stages_see_the_changes(workspace, clip):
    seen = defaultdict(list)

    def odd_only(frame):
        seen[frame.source].append(frame.frame)
        frame.objects = [one for one in frame.objects if frame.frame % 2]
        frame.objects.append(mxbase.Object(box=np.array([1, 2, 3, 4]), label="mark", class_id=np.int64(7)))

    pipeline_with(odd_only, {"a": clip, "b": clip}, {"type": "write_jsonl"}).run()
    assert seen == {"a": [0, 1, 2, 3, 4], "b": [0, 1, 2, 3, 4]}
    assert len(workspace.records()) == 10
    for record in workspace.records():
        assert [one["label"] for one in record["objects"]] == ["person"] * (record["frame"] % 2) + ["mark"]
        assert record["objects"][-1] == {
            "box": [1, 2, 3, 4],
            "score": 1,
            "class_id": 7,
            "label": "mark",
            "stage": "own",
        }


def test_every_field_makes_the_round_trip(clip):
    attributes = mxbase.Attributes(
        classes={"color": [mxbase.ClassScore(2, "blau", 0.5)]},
        texts={"plate": mxbase.ReadText("Ü 1", 0.25)},
        masks={"shape": mxbase.Mask(mxbase.Box(0, 0, 3, 2), np.uint16([[0, 1, 2], [3, 4, 65535]]))},
        embedding=[0.0, 1.0],
    )
    inner = mxbase.Object(box=mxbase.Box(2, 2, 3, 3), stage="inner")
    full = mxbase.Object(
        box=mxbase.Box(1, 2, 3, 4),
        score=0.75,
        class_id=5,
        label="bus",
        stage="elsewhere",
        number=6,
        track=2**40,
        predicted=True,
        with_=["hat"],
        owner=8,
        speed=1.5,
        corners=[(1, 2), (3, 2), (3, 4), (1, 4)],
        keypoints=[mxbase.Keypoint(1, 2, 0.5)],
        attributes=attributes,
        objects=[inner],
    )
    assert all(getattr(full, field.name) != getattr(inner, field.name) for field in dataclasses.fields(full))

    def replace(frame):
        frame.objects, frame.attributes = [full], attributes

    result = next(iter(pipeline_with(replace, clip)))
    assert (result.objects, result.attributes) == ([full], attributes)
    assert result.to_dict()["objects"][0]["masks"]["shape"]["size"] == [3, 2]


def test_keyword_parameters_are_checked_keys(clip):
    calls = []

    def own(frame, *, side: "float", flag=False, ids: list[int] | None = None, note: str = "none"):
        calls.append(repr((side, flag, ids, note)))

    pipeline_with(own, clip, side=3, flag=True, ids=[1, 2]).run()
    assert calls == ["(3.0, True, [1, 2], 'none')"] * 5
    for keys, message in [({}, "side"), ({"side": "wide"}, r"stages\[1\].side"), ({"side": 1, "nte": ""}, "'note'")]:
        with pytest.raises(mxbase.ConfigError, match=message):
            pipeline_with(own, clip, **keys)
    with pytest.raises(mxbase.InvalidArgumentError, match="annotate the key 'table'"):
        pipeline_with(lambda frame, *, table=None: None, clip)


def test_a_stage_that_would_silently_do_nothing_is_refused(clip):
    async def awaited(frame):
        pass

    def generator(frame):
        yield frame

    for function in (awaited, generator):
        with pytest.raises(mxbase.InvalidArgumentError, match="would never run"):
            pipeline_with(function, clip)
    with pytest.raises(mxbase.InvalidArgumentError, match="not one text"):
        mxbase.Stage(print, events="alarm")


def test_declared_events_and_labels_can_be_named_later(clip):
    def alarm(frame):
        frame.objects[0].label = "intruder"
        if frame.frame == 2:
            frame.add_event("alarm", level=3, who=["a", "b"])

    stage = mxbase.Stage(alarm, events=["alarm"], labels=["intruder"])
    later = [{"type": "filter", "classes": ["intruder"]}, {"type": "record_clips", "events": ["alarm"]}]
    results = list(pipeline_with(stage, clip, *later))
    assert [len(result.objects) for result in results] == [1] * 5
    ((frame, event),) = [(result.frame, event) for result in results for event in result.events]
    assert (frame, event.type, event.fields["level"], event.fields["who"]) == (2, "alarm", 3, ["a", "b"])
    assert event.id
    assert event.time == results[2].time
    assert event.fields["clip"].endswith(".mp4")


@pytest.mark.pixels
def test_a_model_sees_the_picture_that_a_function_sets(workspace):
    def swap(frame):
        frame.set_picture(frame.picture.to_rgb())

    config = {"sources": PUSHED, "stages": [{"type": "swap"}, color_models.finder(workspace)]}
    pipeline = mxbase.Pipeline(config, stages={"swap": swap})
    pipeline.push("app", mxbase.Picture((color_models.paint((128, 128), ("red", [8, 8, 40, 40])),), "rgb"))
    assert [one.label for one in next(iter(pipeline)).objects] == ["blue"]


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda frame: 1 / (frame.frame - 3), ZeroDivisionError, "stage 'own', at frame 3"),
        (lambda frame: frame.set_picture(np.zeros((2, 2, 3), np.uint8)), ValueError, "must stay 96x64"),
        (lambda frame: frame.objects.append(mxbase.Object(box=(1, 2))), ValueError, "not 2 numbers"),
        (lambda frame: frame.objects.append(mxbase.Object(box=(1, 2, 3, 4), label=5)), TypeError, "not int"),
    ],
)
def test_an_exception_ends_the_run_and_reaches_the_caller(clip, function, error, message):
    config = {"sources": {"a": {"uri": clip, "loop": True}}, "stages": [DETECT, {"type": "own"}]}
    with pytest.raises(error, match=message):
        mxbase.Pipeline(config, stages={"own": function}).run()


def test_an_exception_reaches_a_caller_that_pushes():
    def make():
        pipeline = mxbase.Pipeline({"sources": PUSHED, "stages": [{"type": "own"}]}, stages={"own": lambda _: 1 / 0})
        pipeline.push("app", np.zeros((8, 8), np.uint8))
        return pipeline

    with pytest.raises(ZeroDivisionError), make() as pipeline:
        pipeline.start()
    with make() as pipeline, pytest.raises(ZeroDivisionError):
        next(iter(pipeline))
    with pytest.raises(mxbase.ClosedError) as raised:
        pipeline.push("app", np.zeros((8, 8), np.uint8))
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_a_waiting_function_leaves_the_only_worker_free(workspace, clip):
    other_is_through = threading.Event()
    waited = []
    sources = {"held": {"push": True}, "free": {"push": True}}
    config = {"sources": sources, "stages": [{"type": "own", "sources": ["held"]}, DETECT]}
    entered = threading.Event()

    def hold(frame):
        entered.set()
        waited.append(other_is_through.wait(60))

    with mxbase.Pipeline(config, stages={"own": hold}, threads=1) as pipeline:
        results = iter(pipeline)
        picture = np.full((8, 8, 3), 9, np.uint8)
        pipeline.push("held", picture)
        assert entered.wait(60)
        pipeline.push("free", picture)
        assert next(results).source == "free"
        other_is_through.set()
        assert next(results).source == "held"
    assert waited == [True]


def test_an_iterator_that_dies_on_a_thread_of_the_run_fails_no_frame(clip):
    held, holding = [], threading.Event()

    def drop(frame):
        holding.wait(60)
        held.clear()

    pipeline = pipeline_with(drop, clip)
    held.append(iter(pipeline))
    holding.set()
    assert pipeline.wait().frames > 0


def test_a_functions_own_config_error_keeps_its_note(clip):
    with pytest.raises(mxbase.ConfigError, match=r"(?s)absent\.yaml.*in the stage 'own'"):
        pipeline_with(lambda frame: mxbase.Pipeline("absent.yaml"), clip).run()


def test_a_function_may_call_a_model(clip):
    model = mxbase.Model("yolox-nano")

    def again(frame):
        frame.objects += model.run(frame.picture).objects

    assert [len(result.objects) for result in pipeline_with(again, clip)] == [2] * 5


class Visits:
    def __init__(self, *, names: dict[str, str]) -> None:
        self.names = names
        self.frames = 0

    def on_start(self, frame):
        frame.write(f"{self.names[frame.source]}\n")

    def process(self, frame):
        self.frames += 1

    def on_timer(self, frame):
        frame.add_event("tick", frames=self.frames)

    def on_track_end(self, frame, track):
        frame.write(f"track {track}\n")

    def on_end(self, frame):
        frame.write(f"{self.frames} frames\n")


def test_a_class_is_made_for_each_source_and_hears_what_happens(workspace):
    sources = {"a": walkers(workspace, 2, "a.txt"), "b": walkers(workspace, 1, "b.txt")}
    own = {"type": "visits", "names": {"a": "Door", "b": "Hall"}}
    stages = {"visits": mxbase.Stage(Visits, needs_tracks=True, timer=3, output="{source}.log")}
    results = mxbase.Pipeline({"sources": sources, "stages": [{"type": "track"}, own]}, stages=stages)
    assert [(result.source, event.fields) for result in results for event in result.events] == [("a", {"frames": 30})]
    assert (workspace.out / "a.log").read_text() == "Door\ntrack 1\ntrack 2\n40 frames\n"
    assert (workspace.out / "b.log").read_text() == "Hall\ntrack 1\n20 frames\n"
    with pytest.raises(mxbase.ConfigError, match="put a 'track' stage before it"):
        mxbase.Pipeline({"sources": sources, "stages": [own]}, stages=stages)
    with pytest.raises(mxbase.InvalidArgumentError, match="'timer'"):
        mxbase.Stage(Visits)


def test_a_stage_sees_tensors_and_mappings(clip):
    seen = []

    def look(frame):
        corner = (frame.width, frame.height, 1)
        seen.append((frame.tensors[0].shape, list(frame.to_picture @ corner), list(frame.to_tensor @ corner)))

    stages = [{"type": "op", "op": "resize", "width": 8, "height": 8}, {"type": "preprocess", "size": [32, 32]}]
    mxbase.Pipeline({"stages": [*stages, {"type": "look"}]}, inputs=clip, stages={"look": look}).run()
    assert seen[0] == ((3, 32, 32), pytest.approx([8, 8]), pytest.approx([32, 32]))
