"""Films cameras on which little happens, and writes their true crossings: quiet_footage.py WALK FOLDER SET SEED

The scene and the people are cut out of walk.mp4. Each clip has a running clock, noise and drifting light. In each half
of it, one person passes through the picture: one walks, and one runs.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import walk_truth

Array = np.ndarray[Any, Any]

RATE = 21
FULL_WIDTH = 1920
# These true tracks go from one edge to the other.
WALKERS, RUNNERS = (7, 16), (10, 17)
H264 = "-c:v libx264 -preset veryfast -sc_threshold 0 -mbtree 0"
H265 = "-c:v libx265 -preset ultrafast -x265-params log-level=error:scenecut=0"
CAPPED = f"{H264} -bf 0 -g 50 -crf 25 -maxrate 4M -bufsize 4M"
CONSTANT = "-b:v 1500k -maxrate 1500k -bufsize 500k"


@dataclass(frozen=True)
class Camera:
    encoding: str
    noise: float = 2
    light: float = 1
    width: int = 1280
    seconds: int = 60
    # The people and their paths shrink by this, about the middle of the picture.
    distance: float = 1
    trees: bool = False
    rain: bool = False


SETS = {
    "quiet": {
        "quiet0": Camera(CAPPED, 1, 1, FULL_WIDTH, 120),
        "quiet1": Camera(CAPPED, 2, 1, FULL_WIDTH, 120),
        "quiet2": Camera(CAPPED, 5, 0.6, FULL_WIDTH, 120),
        "quiet3": Camera(f"{H264} -bf 0 -g 50 -b:v 3M -maxrate 3M -bufsize 1M -nal-hrd cbr", 3, 1, FULL_WIDTH, 120),
    },
    "varied": {
        "h265-open-groups": Camera(f"{H265} -g 50 -crf 26"),
        "h265-constant": Camera(f"{H265}:strict-cbr=1 -bf 0 -g 50 {CONSTANT}", noise=3),
        "b-frames": Camera(f"{H264} -g 21 -crf 25"),
        "long-groups": Camera(f"{H264} -bf 0 -g 210 -crf 25", seconds=120),
        "long-groups-constant": Camera(f"{H264} -bf 0 -g 210 {CONSTANT} -nal-hrd cbr", noise=4, seconds=120),
        "far": Camera(CAPPED, distance=2),
        "far-dim": Camera(CAPPED, noise=5, light=0.6, distance=1.6),
        "far-h265-long-groups": Camera(f"{H265} -bf 0 -g 210 -crf 26", distance=2, seconds=120),
        "trees": Camera(CAPPED, trees=True),
        "rain": Camera(CAPPED, rain=True),
    },
}


@dataclass(frozen=True)
class Figure:
    """A person in one frame. The place is that of its middle, in the pixels of walk.mp4."""

    x: float
    y: float
    pixels: Array


def cut_out(walk: Path) -> tuple[Array, dict[int, list[Figure]]]:
    """The empty scene, and the chosen people. Their pixels have an alpha channel."""
    boxes: dict[int, list[tuple[int, walk_truth.Box]]] = {}
    for frame, track, box in walk_truth.boxes():
        if track in WALKERS + RUNNERS:
            boxes.setdefault(frame, []).append((track, box))
    video, samples, patches = cv2.VideoCapture(str(walk)), [], []
    for frame in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT))):
        video.grab()
        picture = video.retrieve()[1] if frame in boxes or frame % 75 == 0 else np.empty(0)
        if frame % 75 == 0:
            samples.append(picture)
        for track, (x0, y0, x1, y1) in boxes.get(frame, []):
            place = np.s_[max(int(y0) - 8, 0) : int(y1) + 8, max(int(x0) - 8, 0) : max(int(x1) + 8, 0)]
            patches.append((track, place, picture[place].copy()))
    scene = np.median(samples, axis=0).astype(np.uint8)
    people: dict[int, list[Figure]] = {}
    for track, (rows, columns), pixels in patches:
        if min(pixels.shape[:2]) >= 16:
            alpha = cv2.blur(
                (cv2.absdiff(pixels, scene[rows, columns]).max(axis=2) > 20).astype(np.uint8) * 255, (3, 3)
            )
            middle = columns.start + pixels.shape[1] / 2, rows.start + pixels.shape[0] / 2
            people.setdefault(track, []).append(Figure(*middle, np.dstack([pixels, alpha])))
    return scene, people


def stage(people: dict[int, list[Figure]], frames: int, random: np.random.Generator) -> dict[int, Figure]:
    """By frame. A runner takes a quarter of the time or less, and the second to pass goes backwards."""
    passes = [people[random.choice(WALKERS)], people[random.choice(RUNNERS)][:: random.integers(4, 7)]]
    shown: dict[int, Figure] = {}
    for half, chosen in enumerate(random.permutation(2)):
        steps = passes[chosen][:: 1 - 2 * half]
        start = half * frames // 2 + int(random.integers(3 * RATE, frames // 2 - len(steps) - 3 * RATE))
        shown |= dict(enumerate(steps, start))
    return shown


def crossings(shown: dict[int, Figure]) -> list[dict[str, object]]:
    is_left = {frame: figure.x < FULL_WIDTH / 2 for frame, figure in sorted(shown.items())}
    changes = [(frame, left) for frame, left in is_left.items() if is_left.get(frame - 1, left) != left]
    return [{"time": round(frame / RATE, 2), "direction": "in" if left else "out"} for frame, left in changes]


def paste(figure: Figure, camera: Camera, picture: Array) -> None:
    scale = camera.width / FULL_WIDTH / camera.distance
    pixels = cv2.resize(figure.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    left = max(0, int(picture.shape[1] / 2 + (figure.x - 960) * scale - pixels.shape[1] / 2))
    top = max(0, int(picture.shape[0] / 2 + (figure.y - 540) * scale - pixels.shape[0] / 2))
    behind = picture[top : top + pixels.shape[0], left : left + pixels.shape[1]]
    pixels = pixels[: behind.shape[0], : behind.shape[1]]
    behind[:] = behind + (pixels[..., :3].astype(np.float32) - behind) * (pixels[..., 3:] / 255)


class Tree:
    """Leaves that sway in gusts, over the top of the middle line."""

    def __init__(self, width: int, random: np.random.Generator) -> None:
        self.place = np.s_[: width // 8, width * 2 // 5 : width * 7 // 10]
        self.rows, self.columns = np.mgrid[self.place].astype(np.float32)
        spots = cv2.GaussianBlur(random.normal(0, 1, self.rows.shape), (0, 0), 4)
        self.leaves = np.where(spots[..., None] > 0, (30, 70, 35), (110, 170, 130)).astype(np.uint8)

    def paint(self, seconds: float, picture: Array) -> None:
        reach = 8 * (0.6 + 0.4 * np.sin(seconds / 3))
        sway = (reach * np.sin(4 * seconds + self.columns / 50 + self.rows / 30)).astype(np.float32)
        across, down = self.columns - self.columns[0, 0] + sway, self.rows + sway / 2
        picture[self.place] = cv2.remap(self.leaves, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def film(scene: Array, shown: dict[int, Figure], camera: Camera, random: np.random.Generator) -> Iterator[Array]:
    """As I420."""
    width, height = camera.width, camera.width * 9 // 16
    scene = cv2.resize(scene, (width, height), interpolation=cv2.INTER_AREA)
    grain = cv2.GaussianBlur(random.standard_normal((2 * height, 2 * width), np.float32), (0, 0), 0.7)
    grain = np.rint(grain * (camera.noise / grain.std())).astype(np.int8)
    tree = Tree(width, random)
    for frame in range(camera.seconds * RATE):
        seconds, picture = frame / RATE, scene.copy()
        if frame in shown:
            paste(shown[frame], camera, picture)
        if camera.trees:
            tree.paint(seconds, picture)
        planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
        luma = planes[:height]
        for x, y in random.integers((width - 1, height - 24), size=(400 * camera.rain, 2)):
            luma[y : y + 24, x] = np.minimum(luma[y : y + 24, x], 205) + 30
        x, y = random.integers((width, height))
        light = camera.light * (1 + 0.08 * np.sin(seconds / 25))
        luma[:] = cv2.addWeighted(luma, light, grain[y : y + height, x : x + width], 1, 0, dtype=cv2.CV_8U)
        clock = f"2026-03-01 14:{int(seconds) // 60:02}:{int(seconds) % 60:02}"
        cv2.putText(luma, clock, (width // 48, height // 15), cv2.FONT_HERSHEY_SIMPLEX, width / 1370, (235,), 3)
        yield planes


def encode(frames: Iterator[Array], camera: Camera, path: Path) -> None:
    raw = f"-f rawvideo -pix_fmt yuv420p -s {camera.width}x{camera.width * 9 // 16} -r {RATE} -i -"
    command = [*f"ffmpeg -v error -y {raw} {camera.encoding}".split(), str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin
        ffmpeg.stdin.writelines(frame.data for frame in frames)
    if ffmpeg.returncode != 0:
        raise SystemExit(f"ffmpeg could not write {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("walk", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("seed", type=int)
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    random, truth = np.random.default_rng(options.seed), {}
    scene, people = cut_out(options.walk)
    for name, camera in SETS[options.set].items():
        shown = stage(people, camera.seconds * RATE, random)
        encode(film(scene, shown, camera, random), camera, options.folder / f"{name}.mp4")
        truth[name] = crossings(shown)
    (options.folder / f"{options.set}.json").write_text(json.dumps(truth, indent=1) + "\n")


if __name__ == "__main__":
    main()
