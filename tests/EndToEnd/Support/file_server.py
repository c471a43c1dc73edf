"""An HTTP server on the loopback interface that can also misbehave."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, headers, body = self.server.replies.get(self.path, (404, {}, b"not found"))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class FileServer(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies = {}
        self.requests = []
        # Bound but not listening: it refuses connections, and no other program can take its port.
        self.deaf_socket = socket.socket()
        self.deaf_socket.bind(("127.0.0.1", 0))
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.shutdown()
        self.deaf_socket.close()
        super().server_close()

    def url(self, path):
        return f"http://127.0.0.1:{self.server_port}{path}"

    def refusing_url(self):
        return f"http://127.0.0.1:{self.deaf_socket.getsockname()[1]}/weights"

    def serve(self, path, body, status=200, headers=None):
        self.replies[path] = (status, headers or {}, body)
        return self.url(path)
