"""Sources that replay saved detections."""

import json
from datetime import datetime

import pytest

from live_run import write_pipeline

WRITE = {"type": "write_jsonl"}
MOT = {"detections": "det.txt", "size": [640, 480], "fps": 10}
JSONL = {"detections": "det.jsonl"}
ROWS = "4,7,10,20,30,40,0.5,-1,-1,-1\n1,-1,1.5,2,3,4,0.9\n4,-1,5,5,5,5\n"
BOXES = [[[1.5, 2, 4.5, 6]], [], [], [[10, 20, 40, 60], [5, 5, 10, 10]]]
CAR = {"box": [1, 2, 3, 4], "score": 0.5, "class_id": 2, "label": "car", "stage": "cars"}


def line(frame, **fields):
    record = {"source": "hall", "frame": frame, "time": (frame or 0) / 10, "width": 64, "height": 48, "objects": []}
    return json.dumps(record | fields, separators=(",", ":")) + "\n"


def replay(workspace, source, text, name="cam", status=0):
    (workspace.folder / source["detections"]).write_bytes(text.encode())
    result = workspace.mxpipe("run", write_pipeline(workspace, {name: source}, [WRITE]), status=status)
    return result.stderr if status else workspace.records()


def column(records, key):
    return [record[key] for record in records]


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeffframe, id, left, top, width, height\r\n\r\n" + ROWS.replace(",", " , ").replace("\n", "\r\n"),
        ROWS.replace(",", ";").replace(".", ",").strip(),
        ROWS.replace(",", "  "),
        ROWS.replace(",", "\t").replace("\n", "\r"),
    ],
)
def test_mot_rows_become_frames(workspace, text):
    records = replay(workspace, MOT, text)
    assert [[found["box"] for found in record["objects"]] for record in records] == BOXES
    assert column(records, "time") == [0, 0.1, 0.2, 0.3]
    assert column(records[3]["objects"], "score") == [0.5, 1]
    assert (records[1]["frame"], records[1]["width"], workspace.labels()) == (1, 640, {"person"})
    assert "track" not in records[3]["objects"][0]


def test_own_results_keep_what_was_detected(workspace):
    first = line(0, objects=[CAR | {"track": 3, "embedding": [1, 0]}], timestamp="2026-03-01T08:00:00.000Z")
    text = line(0, source="door") + first + line(None, events=[{"type": "source_down"}]) + line(5)
    records = replay(workspace, JSONL, text, name="hall")
    assert (column(records, "frame"), column(records, "time")) == ([0, 5], [0, 0.5])
    assert (records[0]["objects"], records[0]["height"]) == ([CAR | {"embedding": [1, 0]}], 48)
    assert (records[0]["timestamp"], column(records, "events")) == ("2026-03-01T08:00:00.000Z", [[], []])
    assert "one of: door, hall" in replay(workspace, JSONL, text, status=1)


def test_appended_runs_play_one_after_another(workspace):
    workspace.write("det.jsonl", 2 * (line(0) + line(1)))
    workspace.mxpipe("run", write_pipeline(workspace, {}, [WRITE]), "-i", "det.jsonl")
    assert column(workspace.records(), "time") == [0, 0.1, 0.2, 0.3]


def test_playback_keys(workspace):
    keys = {"loop": True, "max_fps": 5, "max_frames": 5, "start_time": "2026-03-01T08:00:00Z", "label": "cow"}
    records = replay(workspace, MOT | keys, ROWS)
    assert column(records, "frame") == [0, 2, 4, 6, 8]
    assert (records[-1]["timestamp"], workspace.labels()) == ("2026-03-01T08:00:00.800Z", {"cow"})


def test_realtime_is_live(workspace, launch):
    workspace.write("det.txt", ROWS)
    run = launch({"cam": MOT | {"realtime": True, "loop": True, "max_delay": 60}}, WRITE)
    run.more_frames(6)
    assert run.interrupt() == 0
    assert column(run.frames(), "frame")[:6] == list(range(6))
    assert datetime.fromisoformat(run.frames()[-1]["timestamp"]).timestamp() <= datetime.now().timestamp() + 0.001


def test_bad_rows_are_named(workspace):
    cases = [
        (MOT, ROWS + "\n5,1,2,3\n", "det.txt:5: expected frame"),
        (MOT, "1,1,2,nan,4,5", "det.txt:1: column 4 must be a number"),
        (MOT, "0,1,2,3,4,5", "det.txt:1: the frame must be a whole number from 1"),
        (MOT, '1,1,"1,200.5",3,4,5', "holds a comma"),
        (MOT, "1,1,2,3,-4,5", "negative width"),
        (MOT, "1,1,2,3,1e30,5", "limit of 1000000"),
        (MOT, "200000,1,2,3,4,5\n" + ROWS, "det.txt:1: frame 200000 is further"),
        (MOT, "1\0,\0", "UTF-8"),
        (MOT | {"loop": True}, "", "holds no frame"),
        (JSONL, line(0) + line(1)[:-9], "det.jsonl:2: the line is no whole JSON"),
        (JSONL, line(2) + line(1), "det.jsonl:2: frame 1 at 0.1 s cannot follow"),
        (JSONL, line(0, objects=[{"box": [1, 2]}]), "four numbers"),
        (JSONL, line(0, objects=[CAR | {"class_id": -1}]), "'class_id' must be"),
        (JSONL, line(0, time="noon"), "'time' must be a number"),
    ]
    sources = {}
    for number, (source, text, _) in enumerate(cases):
        sources[f"s{number}"] = source | {"detections": workspace.write(f"{number}{source['detections']}", text)}
    log = workspace.mxpipe("run", write_pipeline(workspace, sources, [WRITE]), status=1).stderr.splitlines()
    for number, (_, _, complaint) in enumerate(cases):
        assert any(f"s{number}: " in entry and complaint in entry for entry in log)


def test_check_names_stages_that_need_pixels(workspace, clip):
    workspace.write("det.txt", ROWS)
    names = ["draw", "redact", "picture_health", "record_clips", "write_video", "write_images", "mosaic"]
    stages = [{"type": "detect", "model": "yolox-nano"}, *({"type": name} for name in names)]
    sources = {"saved": MOT, "video": str(clip)}
    result = workspace.mxpipe("check", write_pipeline(workspace, sources, stages), status=2)
    for name in ["detect.preprocess", "redact.note", *(name for name in names if name != "redact")]:
        assert f"'{name}' needs pictures, and the source 'saved'" in result.stdout + result.stderr
    workspace.mxpipe("check", write_pipeline(workspace, sources, [{"type": "draw", "sources": ["video"]}]))
    result = workspace.mxpipe("check", write_pipeline(workspace, {"saved": {"detections": "det.txt"}}, []), status=2)
    assert "needs both" in result.stdout + result.stderr
