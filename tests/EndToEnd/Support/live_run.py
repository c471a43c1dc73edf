"""A pipeline that runs in the background while a test watches it."""

import json
import signal
import time

# Only there to end a hung test.
PATIENCE_SECONDS = 60


def wait_for(condition, describe=lambda: ""):
    """Gives the first true result of `condition`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain\n{describe()}"
        time.sleep(0.02)
    return result


def write_pipeline(workspace, sources, stages):
    return workspace.write("pipeline.yaml", json.dumps({"sources": sources, "stages": stages}, ensure_ascii=False))


class LiveRun:
    def __init__(self, workspace, sources, stages):
        self.out = workspace.out
        self.log_path = workspace.folder / "mxpipe.log"
        pipeline = write_pipeline(workspace, sources, stages)
        with self.log_path.open("w") as log:
            options = ["--log-level", "debug", "--summary", self.out / "summary.json"]
            self.process = workspace.start(workspace.program, "run", pipeline, *options, stdout=log, stderr=log)

    def log(self):
        return self.log_path.read_text(errors="replace")

    def everything_written(self):
        return self.log() + "".join(path.read_text(errors="replace") for path in self.out.glob("*.json*"))

    def records(self, source=None):
        path = self.out / "results.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [record for record in map(json.loads, lines) if source in (None, record["source"])]

    def frames(self, source=None):
        return [record for record in self.records(source) if record["frame"] is not None]

    def events(self, source=None):
        return [event["type"] for record in self.records(source) for event in record["events"]]

    def until(self, condition):
        def met():
            running = self.process.poll() is None
            result = condition()
            assert result or running, f"mxpipe ended with status {self.process.returncode}\n{self.log()}"
            return result

        return wait_for(met, self.log)

    def more_frames(self, count, source=None):
        wanted = len(self.frames(source)) + count
        self.until(lambda: len(self.frames(source)) >= wanted)

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()
