"""An encrypted connection proves who answers before it sends anything, and a proxy gets nothing of a camera."""

import hashlib
import http.server
import socket
import ssl
import threading

import pytest

import media
from event_servers import make_certificate
from live_run import wait_for
from mjpeg_camera import MjpegCamera
from rtsp_server import HOST, USERNAME

JSONL = {"type": "write_jsonl"}
LOGIN = {"username": USERNAME, "password": "made-up"}


def fingerprint_of(certificate):
    with open(certificate) as file:
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(file.read())).hexdigest()


def context_in(folder, address=HOST):
    folder.mkdir(exist_ok=True)
    certificate = make_certificate(folder, address)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, folder / "server.key")
    return context, certificate


@pytest.fixture
def launch(launch, workspace):
    """Each run starts without the results of the one before."""

    def afresh(*arguments):
        (workspace.out / "results.jsonl").unlink(missing_ok=True)
        return launch(*arguments)

    return afresh


def refusal(launch, source):
    """Gives the log of a run whose camera never comes up."""
    run = launch({"door": source}, JSONL)
    run.until(lambda: "source_down" in run.events())
    assert (run.interrupt(), run.frames()) == (1, [])
    assert "it never came up" in run.log()
    return run.log()


def delivers(launch, source):
    run = launch({"door": source}, JSONL)
    run.more_frames(3)
    return run.interrupt() == 0


def test_rtsps(launch, rtsp_server):
    rtsp_server.start(tls=True, users={USERNAME: LOGIN["password"]})
    rtsp_server.feed("door")
    camera = {"uri": rtsp_server.url("door", "rtsps")} | LOGIN
    certificate = str(rtsp_server.folder / "server.crt")
    assert f"add 'fingerprint: {fingerprint_of(certificate)}'" in refusal(launch, camera)
    assert f"it has {fingerprint_of(certificate)}" in refusal(launch, camera | {"fingerprint": "0" * 64})
    assert "is reading" not in rtsp_server.log()
    as_openssl_shows_it = "sha256 Fingerprint=" + bytes.fromhex(fingerprint_of(certificate)).hex(":").upper()
    assert delivers(launch, camera | {"fingerprint": as_openssl_shows_it})
    assert delivers(launch, camera | {"ca_file": certificate})


@pytest.mark.parametrize("address", [HOST, "127.0.0.9"], ids=["own name", "other name"])
def test_https(workspace, launch, address):
    context, certificate = context_in(workspace.folder, address)
    with MjpegCamera(f"{USERNAME}:{LOGIN['password']}", context=context) as server:
        camera = {"uri": server.url} | LOGIN
        assert f"add 'fingerprint: {fingerprint_of(certificate)}'" in refusal(launch, camera)
        if address != HOST:
            assert "not trusted" in refusal(launch, camera | {"ca_file": certificate})
        assert server.hosts == []
        assert address != HOST or delivers(launch, camera | {"ca_file": "server.crt"})
        assert delivers(launch, camera | {"fingerprint": fingerprint_of(certificate)})
        assert set(server.hosts) == {f"{HOST}:{server.server_port}"}


class Folder(http.server.ThreadingHTTPServer):
    """Serves a folder over HTTPS, and notes what was asked for."""

    def __init__(self, folder, context):
        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                self.server.asked.append(self.path)

        super().__init__((HOST, 0), lambda *arguments: Handler(*arguments, directory=folder))
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.asked = []
        self.url = f"https://{HOST}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


@pytest.mark.parametrize("key", ["ca_file", "fingerprint"])
def test_hls_segments_prove_their_server_too(workspace, launch, key):
    folder = workspace.folder
    media.ffmpeg("-f", "lavfi", "-i", "testsrc2=size=96x64:duration=1", "-c:v", "libx264", "-g", 5, folder / "part.ts")
    context, certificate = context_in(folder / "own")
    trust = {key: certificate if key == "ca_file" else fingerprint_of(certificate)}
    with Folder(folder, context) as own, Folder(folder, context_in(folder / "other")[0]) as other:
        for name, prefix in (("relative", ""), ("absolute", own.url + "/"), ("other", other.url + "/")):
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{prefix}part.ts\n#EXT-X-ENDLIST\n"
            workspace.write(f"{name}.m3u8", playlist)
        refusal(launch, {"uri": f"{own.url}/other.m3u8"} | trust)
        assert ("/other.m3u8" in own.asked, other.asked) == (True, [])
        assert delivers(launch, {"uri": f"{own.url}/relative.m3u8"} | trust)
        assert delivers(launch, {"uri": f"{own.url}/absolute.m3u8"} | trust)


def test_rtmps(launch, rtsp_server, long_clip):
    rtsp_server.start(tls=True, users={USERNAME: LOGIN["password"]}, guarded="publish")
    fingerprint = fingerprint_of(rtsp_server.folder / "server.crt")
    sources = {"door": {"uri": str(long_clip), "realtime": True, "loop": True}}
    stage = {"type": "publish_video", "url": rtsp_server.url("door", "rtmps")} | LOGIN
    run = launch(sources, stage)
    run.until(lambda: f"add 'fingerprint: {fingerprint}'" in run.log())
    assert run.interrupt() == 1
    assert "is publishing" not in rtsp_server.log()
    launch(sources, stage | {"fingerprint": fingerprint})
    rtsp_server.wait_for_publisher("door")
    assert rtsp_server.watch("door")


@pytest.mark.parametrize("encrypted", [False, True])
def test_a_camera_goes_past_the_proxy(workspace, launch, encrypted):
    context, certificate = context_in(workspace.folder)
    with socket.create_server((HOST, 0)) as proxy, MjpegCamera(context=context if encrypted else None) as camera:
        address = f"http://{HOST}:{proxy.getsockname()[1]}"
        workspace.environment |= {"http_proxy": address, "https_proxy": address, "no_proxy": "", "NO_PROXY": ""}
        assert delivers(launch, {"uri": camera.url} | ({"ca_file": certificate} if encrypted else {}))
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


@pytest.mark.parametrize("path", ["snapshot.jpg", "snapshot.cgi"])
def test_a_url_that_gives_one_picture_is_a_camera(launch, path):
    with MjpegCamera(f"{USERNAME}:{LOGIN['password']}") as camera:
        run = launch({"door": {"uri": camera.url.replace("video", path), "fps": 20} | LOGIN}, JSONL)
        wait_for(lambda: len(run.frames()) >= 10, run.log)
        assert run.events() == ["source_up"]
