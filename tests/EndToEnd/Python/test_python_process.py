"""Whole Python programs: Ctrl-C, exit in the middle of things, and the samples."""

import signal
import subprocess
import sys
import textwrap

import pytest

import color_models
import media
from python_package import inside_workspace  # noqa: F401
from workspace import ROOT

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import mxbase

signal.signal(signal.SIGINT, signal.default_int_handler)
mxbase.configure_logging("warning")
PICTURE = np.full((64, 64, 3), 9, np.uint8)
busy = threading.Event()

def endless(function=lambda frame: busy.set(), source={"uri": sys.argv[1], "loop": True}):
    stages = [{"type": "detect", "model": "yolox-nano"}, {"type": "own"}, {"type": "write_video"}]
    return mxbase.Pipeline({"sources": {"a": source}, "stages": stages}, stages={"own": function})

def stuck(frame):
    if frame.frame == 3:
        busy.set()
        threading.Event().wait()

def in_background(work):
    threading.Thread(target=work, daemon=True).start()

def forever(work):
    while True:
        work()
        busy.set()
"""


def start(workspace, clip, program):
    workspace.write("program.py", PRELUDE + textwrap.dedent(program))
    return workspace.start(sys.executable, "program.py", clip, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(process):
    with process:
        try:
            stderr = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    return process.returncode, stderr.decode()


def assert_playable(workspace):
    (video,) = workspace.out.glob("*.mp4")
    assert media.frame_count(video) > 0


@pytest.mark.parametrize(
    "program",
    [
        "endless().run()",
        "for result in endless(): time.sleep(1000)",
        "for result in endless(stuck): pass",
        "p = endless(source={'push': True}); p.push('a', PICTURE); list(p)",
        "p = endless(source={'push': True}); results = iter(p); [p.push('a', PICTURE) for _ in range(1000)]",
    ],
)
def test_ctrl_c_is_raised_and_the_video_is_finished(workspace, clip, program):
    announce = "in_background(lambda: (busy.wait(), time.sleep(0.3), print('busy', flush=True)))\n"
    process = start(workspace, clip, announce + program)
    assert process.stdout.readline() == b"busy\n"
    process.send_signal(signal.SIGINT)
    status, stderr = finish(process)
    assert status == -signal.SIGINT, stderr
    assert "KeyboardInterrupt" in stderr
    assert_playable(workspace)


@pytest.mark.parametrize(
    "program",
    [
        "endless().start()",
        "results = iter(endless()); next(results)",
        "endless(stuck).start()",
        "in_background(lambda: [None for _ in endless()])",
    ],
)
def test_exit_during_a_run_finishes_the_video(workspace, clip, program):
    status, stderr = finish(start(workspace, clip, program + "\nbusy.wait(); sys.exit(7)"))
    assert status == 7, stderr
    assert_playable(workspace)


def test_exit_while_daemon_threads_are_inside_the_library(workspace, clip):
    program = """
        model, resize = mxbase.Model("yolox-nano"), mxbase.Operator("resize", width=2000, height=2000)
        in_background(lambda: forever(lambda: resize(PICTURE)))
        in_background(lambda: forever(lambda: model.run(PICTURE)))
        in_background(lambda: forever(lambda: mxbase.Model("yolox-nano").run(PICTURE)))
        busy.wait()
    """
    assert finish(start(workspace, clip, program)) == (0, "")


def test_a_forked_child_exits_without_waiting_for_the_run(workspace, clip):
    program = """
        endless().start()
        busy.wait()
        if (child := os.fork()) == 0:
            sys.exit(3)
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    status, stderr = finish(start(workspace, clip, program))
    assert status == 3, stderr


def test_native_calls_release_the_gil(workspace, clip):
    """The call reads a pipe that only another Python thread can fill."""
    program = """
        os.mkfifo("settings.yaml")
        def fill():
            with open("settings.yaml", "w") as pipe:
                pipe.write("{}")
        in_background(lambda: (time.sleep(0.2), fill()))
        mxbase.Pipeline({"stages": [{"type": "track"}]}, settings="settings.yaml")
    """
    assert finish(start(workspace, clip, program)) == (0, "")


def sample(workspace, name, *arguments):
    return workspace.execute(sys.executable, ROOT / "samples" / name, *arguments).stdout.splitlines()


def test_the_sample_that_counts_people(real_workspace, real_model, people_video):
    video = media.first_frames(people_video, 3, real_workspace.folder / "people.avi")
    assert sample(real_workspace, "count_people.py", video, real_model)[-1] == "people: 3 frames, 0 in, 0 out"


def test_the_sample_that_pushes_frames(workspace):
    assert sample(workspace, "push_frames.py") == [f"picture {number}: ['person']" for number in range(3)]


def test_the_sample_with_a_stage(workspace, clip):
    assert sample(workspace, "custom_stage.py", clip, 1) == ["0.00 s: a crowd of 1"]
    assert media.frame_count(workspace.out / "clip.mp4") == media.CLIP_FRAMES


def test_the_sample_with_two_models(workspace):
    color_models.finder(workspace)
    color_models.classifier(workspace, labels=["ruby", "jade", "lapis"])
    pixels = color_models.paint((128, 128), ("red", [8, 8, 40, 40]))
    (workspace.folder / "in.ppm").write_bytes(b"P6 128 128 255\n" + pixels.tobytes())
    assert sample(workspace, "run_model.py", "in.ppm", "finder", "color") == ["red at 8,8: ruby (1.00)"]
