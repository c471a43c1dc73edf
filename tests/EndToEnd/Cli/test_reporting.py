"""The progress bar and the summary."""

import contextlib
import json
import os
import pty
import re
import select
import subprocess
import termios

import pytest

import media
from workspace import DETECT, TIMEOUT_SECONDS

PROGRESS = re.compile(r"\r[^\r\n]*\d+%")


def test_a_terminal_shows_progress(workspace, long_clip):
    terminal, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 120))
    command = [workspace.program, "run", DETECT, "-i", long_clip, "--set", "write_jsonl.path=-"]
    shown = ""
    # Nobody reads the results, so the run stalls midway for as long as the bar takes to appear.
    with workspace.start(*command, stdout=subprocess.PIPE, stderr=device) as process:
        os.close(device)
        with contextlib.suppress(OSError):
            while not PROGRESS.search(shown) and select.select([terminal], [], [], TIMEOUT_SECONDS)[0]:
                shown += os.read(terminal, 4096).decode(errors="replace")
        process.kill()
    os.close(terminal)
    assert PROGRESS.search(shown), shown


def test_a_pipe_gets_no_progress_bar(workspace, long_clip):
    result = workspace.detect("-i", long_clip, "--set", "decode.max_frames=300")
    assert not {"\r", "\x1b"} & set(result.stderr)


def test_the_closing_summary_has_counts_speed_and_stages(workspace, clip):
    summary = workspace.detect("-i", f"a={clip}", "-i", f"b={clip}").stderr
    frames = 2 * media.CLIP_FRAMES
    assert re.search(rf"\b{frames} frames\b", summary)
    assert re.search(rf"\b{frames} objects\b", summary)
    assert re.search(r"[\d.]+ frames a second", summary)
    for stage in ("decode", "detect", "write_jsonl", "draw", "write_video"):
        assert re.search(rf"{stage}.*\d", summary)


def test_the_summary_file_agrees_with_the_results(workspace, clip):
    workspace.detect("-i", f"a={clip}", "-i", f"b={clip}", "--summary", workspace.folder / "summary.json")
    summary = json.loads((workspace.folder / "summary.json").read_text())
    records = workspace.records()
    assert summary["frames"] == len(records) == 2 * media.CLIP_FRAMES
    assert summary["objects"] == sum(len(record["objects"]) for record in records) > 0
    assert summary["seconds"] > 0
    assert {source["name"]: source["frames"] for source in summary["sources"]} == dict.fromkeys("ab", media.CLIP_FRAMES)
    assert {stage["name"]: stage["frames"] for stage in summary["stages"]}["write_video"] == len(records)
    assert summary["device_allocations"] > 0
    assert summary["last_allocation_frame"] <= len(records)


@pytest.mark.parametrize(("command", "option"), [("run", "--summary"), ("bench", "--trace")])
def test_a_report_replaces_no_pipe_or_link(workspace, clip, command, option):
    pipe, link = workspace.folder / "pipe", workspace.folder / "link"
    os.mkfifo(pipe)
    link.symlink_to(workspace.write("plain", ""))
    for path in (pipe, link):
        assert "needs a plain file" in workspace.mxpipe(command, DETECT, "-i", clip, option, path, status=2).stderr
    assert pipe.is_fifo()
    assert link.is_symlink()


def test_standard_output_carries_only_results(workspace, clip):
    result = workspace.detect("-i", clip, "--set", "write_jsonl.path=-", "--log-level", "debug")
    assert [json.loads(line)["frame"] for line in result.stdout.splitlines()] == list(range(media.CLIP_FRAMES))
