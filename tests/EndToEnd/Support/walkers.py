"""Saved detections of people who cross the picture, to make events without video."""

from live_run import write_pipeline

COUNT = [{"type": "track"}, {"type": "count_line", "name": "door", "from": [0.5, 0], "to": [0.5, 1]}]
FRAMES_EACH = 20


def walkers(workspace, count, name="walk.txt", **keys):
    """One after another, each goes `in` halfway through its frames. Lanes keep their identities apart."""
    rows = [
        f"{walker * FRAMES_EACH + step + 1},-1,{580 - 10 * step},{walker % 40 * 100},60,80,0.9\n"
        for walker in range(count)
        for step in range(FRAMES_EACH)
    ]
    return {"detections": workspace.write(name, "".join(rows)), "size": [1000, 4000], "fps": 10} | keys


def live_walkers(workspace):
    return walkers(workspace, 400, fps=100, realtime=True)


def run(workspace, sources, *stages, options=(), status=0):
    pipeline = write_pipeline(workspace, sources, [*COUNT, *stages])
    return workspace.mxpipe("run", pipeline, *options, status=status)


def events_of(records):
    return [event for record in records for event in record["events"]]
