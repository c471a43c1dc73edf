"""MediaMTX, a real RTSP, RTMP and HLS server, on the loopback interface only."""

import base64
import hashlib
import json
import os
import signal
import socket
import subprocess

from live_run import PATIENCE_SECONDS, wait_for

HOST = "127.0.0.1"
USERNAME = "admin"
FRAME_RATE = 25


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def free_rtp_port():
    """An even UDP port whose odd neighbor is free too."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as rtp, socket.socket(type=socket.SOCK_DGRAM) as rtcp:
            port = free_port() & ~1
            try:
                rtp.bind((HOST, port))
                rtcp.bind((HOST, port + 1))
            except OSError:
                continue
            return port


def hashed(password):
    """MediaMTX takes only some characters in a plain password."""
    return "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()


class RtspServer:
    """It keeps its ports when it is killed and started again."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.folder.mkdir()
        self.ports = {}
        while len(set(self.ports.values())) < 5:
            self.ports = {protocol: free_port() for protocol in ("rtsp", "rtsps", "rtmp", "rtmps", "hls")}
        self.rtp_port = free_rtp_port()
        self.process = None
        self.feeders = []

    def url(self, path, protocol="rtsp", credentials=""):
        host = f"{credentials}{'@' if credentials else ''}{HOST}:{self.ports[protocol]}"
        return f"http://{host}/{path}/index.m3u8" if protocol == "hls" else f"{protocol}://{host}/{path}"

    def log(self):
        return (self.folder / "log").read_text()

    def start(self, *, tls=False, users=None, guarded="read"):
        """With `users`, a map of names to passwords, only they may do what `guarded` names: read or publish."""
        settings = self.listeners() | (self.tls_listeners() if tls else {}) | self.accounts(users or {}, guarded)
        (self.folder / "mediamtx.yml").write_text(json.dumps(settings))
        # Its variables would overrule the file.
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("MTX_", "RTSP_"))}
        with (self.folder / "log").open("w") as log:
            command = [self.program, "mediamtx.yml"]
            self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        self.wait_for_log("[HLS] listener opened")  # The last to open.

    def listeners(self):
        off = ("api", "metrics", "pprof", "playback", "webrtc", "srt")
        return (
            dict.fromkeys(off, False)
            | {f"{protocol}Address": f"{HOST}:{port}" for protocol, port in self.ports.items()}
            | {
                "rtpAddress": f"{HOST}:{self.rtp_port}",
                "rtcpAddress": f"{HOST}:{self.rtp_port + 1}",
                "rtspTransports": ["tcp", "udp"],
                "rtspEncryption": "no",
                "rtmpEncryption": "no",
                "hlsVariant": "mpegts",
                "hlsSegmentDuration": "200ms",
                "paths": {"all_others": {}},
            }
        )

    def tls_listeners(self):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "server.key"]
        command = [
            "openssl",
            "req",
            "-x509",
            *key,
            "-subj",
            f"/CN={HOST}",
            "-addext",
            f"subjectAltName=IP:{HOST}",
            "-out",
            "server.crt",
        ]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        # Without UDP there are no SRTP listeners.
        return {"rtspEncryption": "optional", "rtspTransports": ["tcp"], "rtmpEncryption": "optional"}

    @staticmethod
    def accounts(users, guarded):
        open_actions = [action for action in ("read", "publish") if not users or action != guarded]
        accounts = [{"user": "any", "permissions": [{"action": action} for action in open_actions]}]
        for name, password in users.items():
            accounts.append({"user": name, "pass": hashed(password), "permissions": [{"action": guarded}]})
        return {"authInternalUsers": accounts}

    def wait_for_log(self, text, times=1):
        def logged():
            assert self.process.poll() is None, self.log()
            return self.log().count(text) >= times

        wait_for(logged, self.log)

    def wait_for_publisher(self, path):
        self.wait_for_log(f"is publishing to path '{path}'")

    def feed(self, path, size=(96, 64), filters="null"):
        """Plays a camera at `path`."""
        picture = ["-re", "-f", "lavfi", "-i", f"testsrc2=size={size[0]}x{size[1]}:rate={FRAME_RATE},{filters}"]
        codec = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "5", "-pix_fmt", "yuv420p"]
        output = ["-f", "rtsp", "-rtsp_transport", "tcp", self.url(path)]
        self.feeders.append(subprocess.Popen(["ffmpeg", "-nostdin", "-v", "fatal", *picture, *codec, *output]))
        self.wait_for_publisher(path)

    def watch(self, path, frames=3):
        """Joins as a new viewer, and gives the first pictures that it sees, in gray."""
        source = ["-rtsp_transport", "tcp", "-analyzeduration", "1", "-fpsprobesize", "0", "-i", self.url(path)]
        output = ["-frames:v", str(frames), "-pix_fmt", "gray", "-f", "rawvideo", "-"]
        command = ["ffmpeg", "-nostdin", "-v", "error", *source, *output]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS).stdout

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        for process in filter(None, [self.process, *self.feeders]):
            process.kill()
            process.wait()
        self.feeders.clear()
