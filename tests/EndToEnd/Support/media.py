"""Makes and inspects videos with FFmpeg's own programs."""

import json
import subprocess

CLIP_FRAMES = 5
LONG_CLIP_FRAMES = 5000


def ffmpeg(*arguments):
    command = ["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def make_clip(path, frames=CLIP_FRAMES):
    source = ["-f", "lavfi", "-i", "testsrc2=size=96x64:rate=25", "-frames:v", frames]
    ffmpeg(*source, "-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", path)
    return path


def first_frames(video, frames, path):
    ffmpeg("-i", video, "-frames:v", frames, "-c", "copy", path)
    return path


def probe(path):
    """The only stream's properties and its container's, found by decoding all of it."""
    command = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-show_format", "-of", "json", path]
    result = subprocess.run(command, check=True, capture_output=True, text=True)
    assert result.stderr == ""
    report = json.loads(result.stdout)
    (stream,) = report["streams"]
    return report["format"] | stream


def frame_count(path):
    return int(probe(path)["nb_read_frames"])


def packets(path):
    """The time of each frame, and whether it is a keyframe."""
    command = ["ffprobe", "-v", "error", "-show_entries", "packet=pts_time,flags", "-of", "json", path]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    return [(float(packet["pts_time"]), "K" in packet["flags"]) for packet in report.get("packets", [])]
