"""Fused preprocessing of 32 1080p NV12 frames on a GPU, against the same steps in PyTorch.

It stands alone, so that it can be copied to a GPU host beside gpu_preprocess_benchmark. Both sides start from frames
on the device and are timed alike: by the wall clock, over 20 queued runs and one wait, as the median of 9 rounds.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

FRAMES, HEIGHT, WIDTH = 32, 1080, 1920
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BORDER = 114
# MxBase rounds to whole levels after the color conversion and after the resize, and the peer never does.
MOST_LEVELS_APART = 1.1
TARGET_SPEEDUP = 5


def per_channel(values: tuple[float, float, float], dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.tensor(values, dtype=dtype, device="cuda").view(1, 3, 1, 1)


def scaled_height(side: int) -> int:
    return round(HEIGHT * side / WIDTH)


class Peer:
    """Batched, with no copy of chroma at full size, and in place wherever that is possible."""

    def __init__(self, side: int, dtype: torch.dtype) -> None:
        self.side = side
        self.dtype = dtype
        red, green, blue = 0.2126, 0.7152, 0.0722  # BT.709, in the limited range.
        red_v, blue_u = 2 * (1 - red) * 255 / 224, 2 * (1 - blue) * 255 / 224
        from_u, from_v = (0, -blue_u * blue / green, blue_u), (red_v, -red_v * red / green, 0)
        self.from_u, self.from_v = per_channel(from_u, dtype), per_channel(from_v, dtype)
        self.offset = (-128 * (per_channel(from_u) + per_channel(from_v)) - 16 * 255 / 219).to(dtype)
        self.gain = 1 / (255 * per_channel(STD))
        self.bias = -per_channel(MEAN) / per_channel(STD)

    def __call__(self, frames: Tensor) -> Tensor:
        luma = frames[:, :HEIGHT].view(FRAMES, 1, HEIGHT // 2, 2, WIDTH // 2, 2)
        chroma = frames[:, HEIGHT:].view(FRAMES, 1, HEIGHT // 2, WIDTH // 2, 2)
        tint = torch.addcmul(self.offset, chroma[..., 0], self.from_u).addcmul_(chroma[..., 1], self.from_v)
        rgb = torch.add(tint[:, :, :, None, :, None], luma, alpha=255 / 219).clamp_(0, 255)
        height = scaled_height(self.side)
        small = functional.interpolate(rgb.reshape(FRAMES, 3, HEIGHT, WIDTH), (height, self.side), mode="bilinear")
        top = (self.side - height) // 2
        padded = functional.pad(small, (0, 0, top, self.side - height - top), value=BORDER)
        return torch.addcmul(self.bias, padded, self.gain)


def median_seconds(work: Callable[[], Tensor]) -> float:
    rounds = []
    for _ in range(10):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(20):
            work()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) / 20)
    return statistics.median(rounds[1:])


def copy_bandwidth() -> float:
    """Bytes read plus bytes written in a second, by a copy of 1 GiB within the device."""
    size = 1 << 30
    source = torch.randint(0, 256, (size,), dtype=torch.uint8, device="cuda")
    return 2 * size / median_seconds(partial(torch.empty_like(source).copy_, source))


def bytes_needed(side: int) -> int:
    """The output, and those rows of luma and chroma that have a weight in it. Skipped rows are not counted."""
    height = scaled_height(side)
    rows = set()
    for y in range(height):
        first, rest = divmod(max((2 * y + 1) * HEIGHT - height, 0), 2 * height)
        rows |= {first, min(first + (rest > 0), HEIGHT - 1)}
    return FRAMES * ((len(rows) + len({row // 2 for row in rows})) * WIDTH + 3 * side * side * 4)


def run_ours(program: Path, frames: Tensor, side: int) -> tuple[float, str, Tensor]:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "frames.nv12"), Path(folder, "result.f32")
        frames.cpu().numpy().tofile(source)
        command = [str(program.resolve()), str(source), str(side), str(result)]
        seconds, _, report = subprocess.check_output(command, text=True).partition("\n")
        batch = torch.from_file(str(result), size=FRAMES * 3 * side * side, dtype=torch.float32).cuda()
    return float(seconds), report.strip(), batch.view(FRAMES, 3, side, side)


def compare(program: Path, frames: Tensor, side: int, bandwidth: float, compiles: bool) -> bool:
    """Prints a table, and says whether the outputs agree."""
    ours, report, batch = run_ours(program, frames, side)
    needed = bytes_needed(side)
    print(f"\n{FRAMES} frames to {side}x{side}: {report}")
    print(f"  {'MxBase':<22}{1000 * ours:8.3f} ms  {needed / 1e6:.0f} MB needed, ", end="")
    print(f"{needed / ours / 1e9:.0f} GB/s, {needed / ours / bandwidth:.0%} of the copy")
    peers: dict[str, Callable[[Tensor], Tensor]] = {
        "PyTorch, float32": Peer(side, torch.float32),
        "PyTorch, float16": Peer(side, torch.float16),
    }
    if compiles:
        peers["torch.compile"] = torch.compile(Peer(side, torch.float32).__call__, dynamic=False)
    agree = True
    for name, peer in peers.items():
        apart = float(((peer(frames) - batch) * 255 * per_channel(STD)).abs().max())
        seconds = median_seconds(partial(peer, frames))
        line = (
            f"  {name:<22}{1000 * seconds:8.3f} ms  {seconds / ours:.1f} times ours, at most {apart:.2f} levels apart"
        )
        if name == "PyTorch, float32":
            agree = apart <= MOST_LEVELS_APART
            line += f"; the target of {TARGET_SPEEDUP} is {'met' if seconds / ours >= TARGET_SPEEDUP else 'missed'}"
        print(line, flush=True)
    return agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="gpu_preprocess_benchmark")
    # At 640 each output pixel lies on one input pixel; at 608 it blends four.
    parser.add_argument("--sides", type=int, nargs="+", default=[640, 608])
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    arguments = parser.parse_args()
    torch.manual_seed(1)
    frames = torch.randint(0, 256, (FRAMES, HEIGHT * 3 // 2, WIDTH), dtype=torch.uint8, device="cuda")
    bandwidth = copy_bandwidth()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}: a copy moves {bandwidth / 1e9:.0f} GB/s")
    results = [compare(arguments.program, frames, side, bandwidth, arguments.compile) for side in arguments.sides]
    if not all(results):
        sys.exit(f"the outputs are more than {MOST_LEVELS_APART} levels apart")


if __name__ == "__main__":
    main()
