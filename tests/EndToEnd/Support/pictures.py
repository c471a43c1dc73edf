"""A test picture whose every turn and mirror differs, and ways to see what mxpipe makes of it."""

import struct
import zlib
from dataclasses import dataclass

from media import ffmpeg
from workspace import read_records

RED, GREEN, BLUE, YELLOW = (200, 40, 50), (40, 180, 60), (50, 70, 210), (230, 220, 60)
# Clockwise from the top left.
CORNERS = [RED, GREEN, BLUE, YELLOW]
WIDTH, HEIGHT = 96, 64
SHOW = 'version: 1\nstages: [{type: write_images, path: "{source}/{frame:06}.ppm"}, {type: write_jsonl, path: r.jsonl}]'


@dataclass
class Picture:
    width: int
    height: int
    rgb: bytes

    @classmethod
    def read(cls, path):
        _, size, _, rgb = path.read_bytes().split(b"\n", 3)
        return cls(*map(int, size.split()), rgb)

    @property
    def size(self):
        return self.width, self.height

    def at(self, x, y):
        start = 3 * (y * self.width + x)
        return tuple(self.rgb[start : start + 3])

    def corners(self):
        return [self.at(x * self.width // 4, y * self.height // 4) for x, y in ((1, 1), (3, 1), (3, 3), (1, 3))]

    def ppm(self):
        return b"P6\n%d %d\n255\n" % self.size + self.rgb


def quarters(width=WIDTH, height=HEIGHT, corners=CORNERS):
    def rows(left, right, count):
        return (bytes(left) * (width // 2) + bytes(right) * (width - width // 2)) * count

    return Picture(width, height, rows(*corners[:2], height // 2) + rows(*corners[:1:-1], height - height // 2))


def turned(clockwise, mirror=False):
    """The corners after mirroring left to right and then turning."""
    corners = [GREEN, RED, YELLOW, BLUE] if mirror else CORNERS
    return [corners[(i - clockwise // 90) % 4] for i in range(4)]


def assert_colors(found, expected, levels=4):
    worst = max(abs(a - b) for pair in zip(found, expected, strict=True) for a, b in zip(*pair, strict=True))
    assert worst <= levels, f"{found} is not {expected}"


def mean_difference(a, b):
    return sum(abs(x - y) for x, y in zip(a, b, strict=True)) / len(a)


def encode_all(folder, options, picture=None, frames=1):
    """Has ffmpeg save a picture under each name with its options, as a still or as `frames` frames at 25 a second."""
    source = folder / ".source.ppm"
    source.write_bytes((picture or quarters()).ppm() * frames)
    outputs = [word for name in options for word in (*options[name].split(), "-fps_mode", "passthrough", folder / name)]
    ffmpeg("-f", "ppm_pipe", "-i", source, *outputs)
    return folder


def encode(path, options="", picture=None, frames=1):
    return encode_all(path.parent, {path.name: options}, picture, frames) / path.name


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(width, height, rows, depth=8, kind=2, before=b"", after=b""):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0))
    pixels = png_chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + before + pixels + after + png_chunk(b"IEND", b"")


def tiff(tags, pixels=b"", order="<"):
    """Every tag is one 16-bit number. The pixels start at byte 8. With none, this is an EXIF block."""
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(pixels))
    entries = b"".join(struct.pack(f"{order}HHIHH", tag, 3, 1, value, 0) for tag, value in sorted(tags.items()))
    return start + pixels + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


def tiff_image(width, height, pixels, more=None):
    """8-bit RGB unless `more` says otherwise."""
    tags = {256: width, 257: height, 258: 8, 262: 2, 273: 8, 277: 3, 278: height, 279: len(pixels)}
    return tiff(tags | (more or {}), pixels)


@dataclass
class Shown:
    pictures: list
    records: list
    log: str

    @property
    def times(self):
        return [record["time"] for record in self.records]


def show(workspace, source, status=0):
    """Every picture that a pipeline gets from one source."""
    result = workspace.mxpipe("run", workspace.write("show.yaml", SHOW), "-i", source, status=status)
    results = workspace.out / "r.jsonl"
    records = read_records(results) if results.exists() else []
    return Shown([Picture.read(path) for path in sorted(workspace.out.rglob("*.ppm"))], records, result.stderr)


def show_each(workspace, sources):
    """The same for several videos, by stem, from one run: starting mxpipe takes longer than they do."""
    inputs = [word for source in sources for word in ("-i", source)]
    log = workspace.mxpipe("run", workspace.write("show.yaml", SHOW), *inputs).stderr
    records = read_records(workspace.out / "r.jsonl")
    return {
        source.stem: Shown(
            [Picture.read(path) for path in sorted((workspace.out / source.stem).iterdir())],
            [record for record in records if record["source"] == source.stem],
            log,
        )
        for source in sources
    }
