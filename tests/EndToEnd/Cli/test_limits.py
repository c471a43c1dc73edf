"""Input past the limits is refused with its size. The pictures are headers alone, which no decoder could finish."""

import struct

import pytest

import media
from pictures import encode, png, quarters, show, tiff_image

SIDE = 16384


def jpeg_header(folder, width, height):
    data = bytearray(encode(folder / "small.jpg", "-y").read_bytes())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    # FFmpeg takes a frame for damaged if it is too short for its size.
    return bytes(data[:-2]) + bytes(300_000) + data[-2:]


def bmp_header(_, width, height):
    return b"BM" + struct.pack("<IIIIiiHH", 118, 0, 54, 40, width, height, 1, 24) + bytes(88)


def webp_header(_, width, height):
    return b"RIFF" + struct.pack("<I8sIBI", 24, b"WEBPVP8L", 12, 0x2F, width - 1 | height - 1 << 14) + bytes(7)


HEADERS = {
    "jpg": jpeg_header,
    "png": lambda _, width, height: png(width, height, []),
    "tif": lambda _, width, height: tiff_image(width, height, bytes(64)),
    "ppm": lambda _, width, height: b"P6\n%d %d\n255\n" % (width, height) + bytes(64),
    "bmp": bmp_header,
    "webp": webp_header,
}


@pytest.mark.parametrize(
    ("size", "endings"),
    [((9000, 8000), HEADERS), ((SIDE + 1, 2), HEADERS.keys() - {"webp"}), ((40000, 30000), ["jpg", "png", "tif"])],
    ids=["pixels", "side", "past-ffmpeg"],
)
def test_a_still_past_the_limit_is_refused_by_its_header(workspace, size, endings):
    for ending in endings:
        (workspace.folder / f"big.{ending}").write_bytes(HEADERS[ending](workspace.folder, *size))
    log = show(workspace, "big.*", status=1).log
    for ending in endings:
        assert f"big.{ending}': a picture of {size[0]}x{size[1]} is outside the limits" in log


def test_a_still_at_the_limit_is_read(workspace):
    (workspace.folder / "wide.ppm").write_bytes(quarters(SIDE, 2).ppm())
    assert [picture.size for picture in show(workspace, "wide.ppm").pictures] == [(SIDE, 2)]


def test_a_video_past_the_limit_is_refused_by_its_header(workspace):
    video = workspace.folder / "big.mjpeg"
    video.write_bytes(jpeg_header(workspace.folder, 9000, 8000) * 3)
    assert "9000x8000 is outside the limits" in show(workspace, video, status=1).log


def test_a_video_that_grows_past_the_limit_ends_there(workspace):
    small = encode(workspace.folder / "small.mjpeg", frames=3).read_bytes()
    (workspace.folder / "both.mjpeg").write_bytes(small + jpeg_header(workspace.folder, 9000, 8000) + small)
    media.ffmpeg("-f", "mjpeg", "-i", workspace.folder / "both.mjpeg", "-c", "copy", workspace.folder / "v.avi")
    shown = show(workspace, "v.avi", status=1)
    assert "9000x8000 is outside the limits" in shown.log
    assert len(shown.pictures) == 3


PIPELINES = {
    "1048576 bytes": "version: 1\n#" + "x" * 2**20,
    "32 levels": "stages: " + "[" * 40 + "]" * 40,
    "100000 values": "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}x]\n" for i in range(9)),
    "256 stages": "version: 1\nstages:\n" + "- {type: draw}\n" * 257,
    "1024 sources": "version: 1\nstages: [{type: draw}]\nsources:\n" + "".join(f" s{i}: a.mp4\n" for i in range(1025)),
}


@pytest.mark.parametrize("limit", PIPELINES)
def test_a_pipeline_past_a_limit_is_refused_with_the_limit(workspace, limit):
    assert limit in workspace.mxpipe("check", workspace.write("p.yaml", PIPELINES[limit]), status=2).stderr
