"""An MQTT broker and a webhook's receiver, on the loopback interface only."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from live_run import PATIENCE_SECONDS, wait_for
from rtsp_server import HOST, free_port

MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
PASSWORD = "s3cret: @/#"


def make_certificate(folder, address=HOST):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", folder / "server.key"]
    names = ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}"]
    command = ["openssl", "req", "-x509", *key, *names, "-out", folder / "server.crt"]
    subprocess.run(command, check=True, capture_output=True)
    return str(folder / "server.crt")


class Broker:
    """Mosquitto with one subscriber, whose session outlives a kill, so that it misses nothing after a restart."""

    def __init__(self, folder):
        self.folder = folder
        self.folder.mkdir()
        self.port = free_port()
        self.url = f"mqtt://{HOST}:{self.port}"
        self.processes = []
        self.subscriber = ["mosquitto_sub", "-h", HOST, "-p", str(self.port), "-c", "-i", "test", "-t", "#", "-v"]
        self.launch()
        subprocess.run([*self.subscriber, "-E"], check=True, timeout=PATIENCE_SECONDS)
        self.processes[0].terminate()
        self.processes.pop().wait()

    def launch(self, *settings):
        usual = [f"user {getpass.getuser()}", "allow_anonymous true", "persistence true", "queue_qos0_messages true"]
        usual += ["log_type all", "set_tcp_nodelay true", f"listener {self.port} {HOST}"]
        (self.folder / "conf").write_text("\n".join([*usual, *settings, ""]))
        with (self.folder / "log").open("w") as log:
            self.processes.append(subprocess.Popen([MOSQUITTO, "-c", "conf"], cwd=self.folder, stderr=log))
        wait_for(lambda: " running" in self.log(), self.log)

    def start(self, *settings):
        self.launch(*settings)
        with (self.folder / "received").open("a") as received:
            self.processes.append(subprocess.Popen(self.subscriber, stdout=received))

    def start_guarded(self, *settings, address=HOST):
        """Gives the keys that reach its TLS listener."""
        certificate = make_certificate(self.folder, address)
        subprocess.run(["mosquitto_passwd", "-b", "-c", "users", "mx", PASSWORD], cwd=self.folder, check=True)
        port = free_port()
        self.start(
            f"listener {port} {HOST}", "certfile server.crt", "keyfile server.key", "password_file users", *settings
        )
        return {"url": f"mqtts://{HOST}:{port}", "username": "mx", "password": PASSWORD, "ca_file": certificate}

    def kill(self):
        """The subscriber stays, to read what it was sent."""
        self.processes[0].kill()
        self.processes.pop(0).wait()

    def close(self):
        while self.processes:
            self.kill()

    def log(self):
        return (self.folder / "log").read_text()

    def messages(self):
        lines = (self.folder / "received").read_text().split("\n")[:-1]
        return [(topic, json.loads("{" + rest)) for topic, rest in (line.split(" {", 1) for line in lines)]

    def events(self):
        return [event for _, event in self.messages()]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers))
        status = self.server.answer(event)
        if status == 200:
            self.server.events.append(event)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_port}/hook"
        self.answer = lambda _: 200
        self.requests = []
        self.events = []
        # It takes connections and never answers.
        self.mute = socket.create_server((HOST, 0))
        self.mute_address = f"{HOST}:{self.mute.getsockname()[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.shutdown()
        self.mute.close()
        super().server_close()
