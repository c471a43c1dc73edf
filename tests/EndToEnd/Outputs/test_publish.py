"""publish_video, against a real server."""

from urllib.parse import urlsplit

import pytest

import media
from live_run import write_pipeline
from rtsp_server import USERNAME
from test_live import JSONL, PASSWORD, assert_no_password
from workspace import error_lines

PICTURE_BYTES = 96 * 64
PROTOCOLS = ["rtsp", "rtmp"]


@pytest.fixture
def camera(clip):
    return {"uri": str(clip), "realtime": True, "loop": True}


@pytest.fixture
def nowhere(server):
    """A host and port that refuse connections."""
    return urlsplit(server.refusing_url()).netloc


def publish(url, **keys):
    return {"type": "publish_video", "url": url, "preset": "ultrafast"} | keys


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_publishing_outlives_the_server(launch, rtsp_server, camera, protocol):
    run = launch({"door": camera}, publish(rtsp_server.url("live/{source}", protocol), bitrate=200), JSONL)
    run.until(lambda: "refused" in run.log())
    rtsp_server.start()
    run.until(lambda: "publishing to" in run.log())
    rtsp_server.kill()
    run.more_frames(3)
    rtsp_server.start()
    rtsp_server.wait_for_publisher("live/door")
    assert len(rtsp_server.watch("live/door", frames=3)) == 3 * PICTURE_BYTES
    assert run.interrupt() == 0


def test_each_source_gets_a_path_of_its_own(launch, rtsp_server, camera):
    rtsp_server.start()
    run = launch({"door": camera, "hall": camera}, publish(rtsp_server.url("{source}")))
    rtsp_server.wait_for_publisher("door")
    rtsp_server.wait_for_publisher("hall")
    assert run.interrupt() == 0


def test_a_name_stays_text_in_the_url(launch, nowhere, camera):
    run = launch({"a b#{source}%": camera}, publish(f"rtsp://{nowhere}/{{source}}"))
    run.until(lambda: "/a%20b%23%7Bsource%7D%25" in run.log())


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_awkward_password_gets_through_and_never_shows(workspace, launch, rtsp_server, camera, protocol):
    rtsp_server.start(users={USERNAME: PASSWORD}, guarded="publish")
    run = launch({"door": camera}, publish(rtsp_server.url("door", protocol), username=USERNAME, password=PASSWORD))
    rtsp_server.wait_for_publisher("door")
    assert run.interrupt() == 0
    assert_no_password(run.everything_written() + workspace.mxpipe("explain", "pipeline.yaml").stdout)


def test_a_wrong_password_is_a_failed_output(launch, rtsp_server, camera):
    rtsp_server.start(users={USERNAME: "another"}, guarded="publish")
    run = launch({"door": camera}, publish(rtsp_server.url("door", credentials=f"{USERNAME}:Zebra@/Quokka")))
    run.until(lambda: "401" in run.log())
    assert run.interrupt() == 1
    assert_no_password(run.everything_written())


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_frozen_server_stalls_nothing(workspace, launch, rtsp_server, protocol):
    # Noise, so that the sockets' buffers fill.
    noise = workspace.folder / "noise.avi"
    media.ffmpeg("-f", "lavfi", "-i", "color=size=320x240,noise=alls=99:allf=t", "-frames:v", 5, "-q:v", 2, noise)
    rtsp_server.start()
    stage = publish(rtsp_server.url("live/door", protocol), crf=1)
    run = launch({"door": {"uri": str(noise), "loop": True}}, stage, JSONL)
    rtsp_server.wait_for_publisher("live/door")
    rtsp_server.freeze()
    run.more_frames(300)
    assert run.interrupt() in (0, 130)


def test_a_file_is_processed_although_nothing_can_be_published(workspace, nowhere, clip):
    stage = publish(f"rtsp://{nowhere}/door")
    result = workspace.mxpipe("run", write_pipeline(workspace, {"door": str(clip)}, [stage, JSONL]), status=1)
    assert any("refused" in line for line in error_lines(result))
    assert len(workspace.records()) == media.CLIP_FRAMES


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"url": "http://admin:Zebra@HOST/{source}"}, "rtsp://"),
        ({"url": "admin:Zebra@HOST/{source}"}, "rtsp://"),
        ({"url": "rtsp://HOST/{sorce}"}, "{source}"),
        ({"url": "rtsp://HOST/both"}, "{source}"),
        ({"url": "rtsp://HOST/{source}", "username": "admin", "password": "Zebra" + "@" * 40}, "126 bytes"),
        ({"url": "rtsp://HOST/{source}", "crf": 20, "bitrate": 500}, "bitrate"),
    ],
)
def test_a_mistake_is_named(workspace, nowhere, clip, keys, named):
    keys = keys | {"url": keys["url"].replace("HOST", nowhere)}
    pipeline = write_pipeline(workspace, {"a": str(clip), "b": str(clip)}, [{"type": "publish_video"} | keys])
    result = workspace.mxpipe("run", pipeline, status=2)
    assert named in result.stderr
    assert_no_password(result.stderr)
