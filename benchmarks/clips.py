"""The camera workload: four 1080p H.264 clips of 400 frames, made from vtest.avi."""

import os
from pathlib import Path

import report
from harness import execute

# Cut to 16:9 and motion-interpolated from 7 to 21 frames a second, to be as hard to decode as a real camera.
FILTERS = "crop=768:432:0:80,minterpolate=fps=21:scd=none,scale=1920:1080,setsar=1"
ENCODING = "-c:v libx264 -preset veryfast -b:v 4M -bf 0 -g 50 -sc_threshold 0 -pix_fmt yuv420p"
SPLITTING = "-c copy -f segment -reset_timestamps 1"


def ffmpeg(*arguments: object) -> None:
    execute("ffmpeg", "-nostdin", "-v", "error", "-y", *arguments)


def cameras(folder: Path) -> list[Path]:
    clips = [folder / f"camera{number}.mp4" for number in range(4)]
    if all(clip.exists() for clip in clips):
        return clips
    folder.mkdir(parents=True, exist_ok=True)
    whole = folder / "walk.mp4"
    if not whole.exists():
        report.progress(f"making the clips in {folder}; this takes a few minutes, once")
        partial = folder / "partial.mp4"
        ffmpeg("-r", 7, "-i", os.environ["MXBASE_TEST_VIDEO"], "-vf", FILTERS, *ENCODING.split(), partial)
        partial.rename(whole)
    cuts = ["-frames:v", "1600", "-segment_frames", "400,800,1200"]
    ffmpeg("-i", whole, *SPLITTING.split(), *cuts, folder / "partial%d.mp4")
    for number, clip in enumerate(clips):
        (folder / f"partial{number}.mp4").rename(clip)
    return clips


def walk(folder: Path) -> Path:
    cameras(folder)
    return folder / "walk.mp4"


def repeated(clip: Path, times: int, folder: Path) -> Path:
    ffmpeg("-stream_loop", times - 1, "-i", clip, "-c", "copy", folder / clip.name)
    return folder / clip.name


def split_at_keyframes(clip: Path, folder: Path) -> list[Path]:
    ffmpeg("-i", clip, *SPLITTING.split(), "-segment_time", "0.001", folder / f"{clip.stem}-%02d.mp4")
    return sorted(folder.glob(f"{clip.stem}-*.mp4"))


def retimed(clip: Path, frames: int, rate: float, folder: Path) -> Path:
    """The first frames, at another rate."""
    times = f"setts=ts=N/{rate}/TB:duration=1/{rate}/TB"
    ffmpeg("-i", clip, "-frames:v", frames, "-c", "copy", "-bsf:v", times, folder / clip.name)
    return folder / clip.name


def rotated(clip: Path, keyframe: int, folder: Path) -> Path:
    """From the keyframe with that frame number to the end, and then the part before it."""
    if keyframe == 0:
        return clip
    ffmpeg("-i", clip, *SPLITTING.split(), "-segment_frames", keyframe, folder / "part%d.mp4")
    (folder / "parts.txt").write_text("file part1.mp4\nfile part0.mp4\n")
    ffmpeg("-f", "concat", "-i", folder / "parts.txt", "-c", "copy", folder / clip.name)
    return folder / clip.name
