"""A scratch folder in which to run mxpipe as a user would."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
DETECT = ROOT / "pipelines/detect.yaml"
# Only there to end a hung test.
TIMEOUT_SECONDS = 600


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def error_lines(result):
    return [line for line in result.stderr.splitlines() if line.startswith("error")]


class Workspace:
    def __init__(self, folder, mxpipe):
        self.folder = folder
        self.program = mxpipe
        self.out = folder / "out"
        self.models = folder / "models"
        self.cache = folder / "cache"
        self.environment = os.environ | {"MXPIPE": str(mxpipe)}
        self.environment.pop("MXBASE_SETTINGS", None)
        self.environment.pop("MXBASE_TOKEN", None)

    def isolate(self):
        self.models.mkdir()
        self.environment.pop("MXBASE_TEST_DATA", None)
        self.environment |= {
            "MXBASE_MODEL_PATH": str(self.models),
            "XDG_CACHE_HOME": str(self.cache),
            "no_proxy": "127.0.0.1",
        }

    def start(self, *command, **streams):
        words = [str(word) for word in command]
        return subprocess.Popen(words, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL, **streams)

    def execute(self, *command, status=0):
        with self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
            finally:
                process.kill()
        # Decoded by hand, since text mode would hide a progress bar's carriage returns.
        result = subprocess.CompletedProcess(command, process.returncode, stdout.decode(), stderr.decode())
        assert result.returncode == status, f"status {result.returncode}, not {status}:\n{result.stderr}"
        return result

    def mxpipe(self, *arguments, status=0):
        return self.execute(self.program, *arguments, status=status)

    def detect(self, *arguments, status=0):
        return self.mxpipe("run", DETECT, *arguments, status=status)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def records(self):
        return read_records(self.out / "results.jsonl")

    def labels(self):
        return {found["label"] for record in self.records() for found in record["objects"]}

    def cached_files(self):
        return [path for path in self.cache.rglob("*") if path.is_file()]
