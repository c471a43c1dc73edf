"""Clips played as cameras through MediaMTX, a real RTSP server, on the loopback interface."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from harness import BenchmarkError

HOST = "127.0.0.1"


class CameraServer:
    def __init__(self, folder: Path, clips: list[Path]) -> None:
        self.program = os.environ.get("MXBASE_TEST_MEDIAMTX", "")
        if not self.program:
            raise BenchmarkError("the cameras need MediaMTX: put mediamtx or micromamba on PATH")
        with socket.socket() as probe:
            probe.bind((HOST, 0))
            address = f"{HOST}:{probe.getsockname()[1]}"
        off = dict.fromkeys(("api", "metrics", "pprof", "playback", "webrtc", "srt", "rtmp", "hls"), False)
        rtsp = {"rtspAddress": address, "rtspTransports": ["tcp"], "paths": {"all_others": {}}}
        self.settings = folder / "mediamtx.yml"
        self.settings.write_text(json.dumps(off | rtsp))
        self.clips = clips
        self.began: list[float] = []
        self.urls = [f"rtsp://{address}/camera{number}" for number in range(len(clips))]
        self.processes: list[subprocess.Popen[bytes]] = []

    def spawn(self, *command: object) -> None:
        words = [str(word) for word in command]
        self.processes.append(subprocess.Popen(words, stdout=subprocess.DEVNULL, env={"PATH": os.environ["PATH"]}))

    def start(self) -> None:
        self.spawn(self.program, self.settings)
        time.sleep(1)
        self.began.clear()
        for url, clip in zip(self.urls, self.clips, strict=True):
            self.began.append(time.time())
            source = ["-re", "-stream_loop", "-1", "-i", clip]
            self.spawn(
                "ffmpeg", "-nostdin", "-v", "fatal", *source, "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", url
            )
            # Real cameras do not send their keyframes in step.
            time.sleep(0.27)

    def kill(self) -> None:
        while self.processes:
            process = self.processes.pop()
            process.kill()
            process.wait()

    def keep_dying(self, stop: Event) -> None:
        """Dies every half minute or so: at once, or after it has frozen for a while."""
        freezes = False
        while not stop.wait(20):
            if freezes := not freezes:
                self.processes[0].send_signal(signal.SIGSTOP)
                stop.wait(8)
            self.kill()
            stop.wait(3)
            self.start()


@contextmanager
def play(folder: Path, clips: list[Path], *, dying: bool = False) -> Iterator[CameraServer]:
    server = CameraServer(folder, clips)
    stop = Event()
    saboteur = Thread(target=server.keep_dying if dying else None, args=[stop])
    try:
        server.start()
        saboteur.start()
        yield server
    finally:
        stop.set()
        if saboteur.is_alive():
            saboteur.join()
        server.kill()


@contextmanager
def serve(folder: Path, clip: Path, cameras: int, *, dying: bool = False) -> Iterator[list[str]]:
    with play(folder, [clip] * cameras, dying=dying) as server:
        yield server.urls
