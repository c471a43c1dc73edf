"""A camera with two streams, on a real RTSP server."""

import subprocess

import pytest

import media
from live_run import write_pipeline
from rtsp_server import USERNAME
from test_clips import ALARM, H264, RECORD, WRITE, checksums, make_video, recorded, span

PASSWORD = "s3cr3t/%41 #x"
SUB_SIZE = (64, 48)


def play(server, *streams):
    """Publishes each (path, video) in a loop. One process sends them all, so they keep in step."""
    command = ["ffmpeg", "-nostdin", "-v", "fatal"]
    for _, video in streams:
        command += ["-re", "-stream_loop", "-1", "-i", video]
    for index, (path, _) in enumerate(streams):
        command += ["-map", str(index), "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", server.url(path)]
    server.feeders.append(subprocess.Popen(command))
    for path, _ in streams:
        server.wait_for_publisher(path)


def videos(workspace, **keys):
    main = make_video(workspace.folder / "main.mp4", [*H264, "-bf", 0], **keys)
    media.ffmpeg("-i", main, "-s", "{}x{}".format(*SUB_SIZE), *H264, "-bf", 0, workspace.folder / "sub.mp4")
    return main, workspace.folder / "sub.mp4"


def sizes(run):
    return {(record["width"], record["height"]) for record in run.frames()}


def test_frames_come_from_the_substream_and_clips_from_the_main_one(workspace, rtsp_server, launch):
    main, sub = videos(workspace, dark="between(n,40,51)", frames=80)
    rtsp_server.start(users={USERNAME: PASSWORD})
    play(rtsp_server, ("main", main), ("sub", sub))
    login = {"username": USERNAME, "password": PASSWORD}
    run = launch(
        {"cam": {"uri": rtsp_server.url("main"), "substream": rtsp_server.url("sub")} | login}, ALARM, RECORD, WRITE
    )
    event = run.until(lambda: [event for event in recorded(run.records()) if "clip" in event])[0]
    run.more_frames(15)
    run.interrupt()
    assert sizes(run) == {SUB_SIZE}
    clip = workspace.out / event["clip"]
    assert (media.probe(clip)["width"], media.probe(clip)["height"]) == (128, 96)
    first, last = span(clip, main)
    assert first <= 40
    assert 51 <= last <= 65
    assert "s3cr3t" not in run.everything_written()


@pytest.mark.parametrize("holder", ["uri", "substream"])
def test_a_login_in_either_url_opens_the_substream_and_stays_secret(workspace, rtsp_server, launch, holder):
    rtsp_server.start(users={USERNAME: "s3cr3t%41!"})
    rtsp_server.feed("sub", SUB_SIZE)
    paths = {"uri": "main", "substream": "sub"}
    source = {key: rtsp_server.url(path) for key, path in paths.items()}
    source[holder] = rtsp_server.url(paths[holder], credentials=f"{USERNAME}:s3cr3t%2541!")
    run = launch({"cam": source}, WRITE)
    run.more_frames(3)
    assert "'main'" not in rtsp_server.log(), "nothing records, so nothing needs the main stream"
    explained = workspace.mxpipe("explain", "pipeline.yaml")
    rtsp_server.kill()
    run.until(lambda: "source_down" in run.events())
    run.interrupt()
    assert sizes(run) == {SUB_SIZE}
    assert "s3cr3t" not in run.everything_written() + explained.stdout + explained.stderr


def test_results_outlive_the_main_stream_and_clips_come_back_with_it(workspace, rtsp_server, launch):
    main, sub = videos(workspace, dark="between(n,10,19)", frames=30)
    rtsp_server.start()
    play(rtsp_server, ("sub", sub))
    source = {"uri": rtsp_server.url("main"), "substream": rtsp_server.url("sub")}
    run = launch({"cam": source}, ALARM, RECORD | {"after": 600, "before": 0}, WRITE)
    assert "clip" not in run.until(lambda: recorded(run.records()))[0]
    assert "the main stream is down" in run.log()

    play(rtsp_server, ("main", main))
    event = run.until(lambda: [event for event in recorded(run.records()) if "clip" in event])[0]
    rtsp_server.feeders[-1].kill()
    run.until(lambda: "clip" not in recorded(run.records())[-1])
    run.interrupt()
    assert "source_down" not in run.events()
    shown = checksums(workspace.out / event["clip"])
    assert shown
    assert set(shown) <= set(checksums(main))


@pytest.mark.parametrize(
    ("uri", "substream", "message"),
    [
        (None, "rtsp://a:s3cr3t@127.0.0.1/sub", "'substream' is for a camera"),
        ("rtsp://127.0.0.1/main", "a:s3cr3t@127.0.0.1/sub", "must be a whole URL"),
        ("rtsp://127.0.0.1/main", "rtps://a:s3cr3t@127.0.0.1/sub", "URL scheme"),
    ],
)
def test_mistakes(workspace, clip, uri, substream, message):
    pipeline = write_pipeline(workspace, {"cam": {"uri": uri or str(clip), "substream": substream}}, [WRITE])
    result = workspace.mxpipe("check", pipeline, status=2)
    assert message in result.stderr
    assert "s3cr3t" not in result.stderr + result.stdout
