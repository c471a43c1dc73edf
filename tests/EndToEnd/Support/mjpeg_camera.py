"""A camera that sends JPEG pictures over HTTP, on the loopback interface."""

import base64
import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import media


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        camera.hosts.append(self.headers["Host"])
        if camera.authorization not in (None, self.headers["Authorization"]):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        self.send_response(200)
        if "snapshot" in self.path:
            self.send_header("Content-Length", len(camera.picture))
            self.end_headers()
            self.wfile.write(camera.picture)
            return
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(camera.picture)}\r\n\r\n".encode()
        with contextlib.suppress(OSError):
            while camera.open:
                self.wfile.write(head + camera.picture + b"\r\n")
                time.sleep(next(camera.pauses, 0.04))

    def log_message(self, *_):
        pass


class MjpegCamera(ThreadingHTTPServer):
    def __init__(self, credentials=None, pauses=(), context=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.picture = media.ffmpeg("-f", "lavfi", "-i", "testsrc2=size=96x64", "-frames:v", 1, "-f", "mjpeg", "-")
        self.authorization = credentials and "Basic " + base64.b64encode(credentials.encode()).decode()
        self.pauses = iter(pauses)
        self.open = True
        self.hosts = []
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if context else 'http'}://127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.open = False
        self.shutdown()
        super().server_close()
