"""Still images, and the folders that they come in."""

import os
import struct
from pathlib import Path

import pytest

import media
import stub_model
from pictures import (
    BLUE,
    CORNERS,
    HEIGHT,
    RED,
    WIDTH,
    Picture,
    assert_colors,
    encode,
    mean_difference,
    png,
    png_chunk,
    quarters,
    show,
    tiff,
    tiff_image,
    turned,
)

WHITE = (255, 255, 255)
# What EXIF's orientations 1 to 8 ask for: a clockwise turn, and whether to mirror before it.
EXIF_TURNS = [(0, False), (0, True), (180, False), (180, True), (270, True), (90, False), (90, True), (270, False)]
ORIENTATION = 274


def rows_of(data, count=HEIGHT):
    step = len(data) // count
    return [data[start : start + step] for start in range(0, len(data), step)]


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


@pytest.fixture(scope="module")
def jpeg(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("stills") / "a.jpg", "-q:v 1").read_bytes()


@pytest.fixture(scope="module")
def webp(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("stills") / "a.webp", "-c:v libwebp -lossless 1").read_bytes()


@pytest.fixture
def formats():
    if not os.environ.get("MXBASE_TEST_DATA"):
        pytest.skip("MXBASE_TEST_DATA is not set")
    return Path(os.environ["MXBASE_TEST_DATA"]).resolve() / "formats"


def folder_of(workspace, files):
    for name, data in files.items():
        path = workspace.folder / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return "in"


def by_name(shown):
    return {Path(record["file"]).name: picture for record, picture in zip(shown.records, shown.pictures, strict=True)}


def test_exif_orientation(workspace, jpeg, webp, subtests):
    def tagged(ending, number):
        exif = tiff({ORIENTATION: number}, order="<>"[number % 2])
        if ending == "jpg":
            return jpeg[:2] + segment(0xE1, b"XMP comes first") + segment(0xE1, b"Exif\0\0" + exif) + jpeg[2:]
        if ending == "webp":
            features = b"\x08\0\0\0" + (WIDTH - 1).to_bytes(3, "little") + (HEIGHT - 1).to_bytes(3, "little")
            body = b"WEBPVP8X\x0a\0\0\0" + features + webp[12:] + b"EXIF" + struct.pack("<I", len(exif)) + exif
            return b"RIFF" + struct.pack("<I", len(body)) + body
        if ending == "tif":
            return tiff_image(WIDTH, HEIGHT, quarters().rgb, {ORIENTATION: number})
        place = "before" if ending == "png" else "after"
        return png(WIDTH, HEIGHT, rows_of(quarters().rgb), **{place: png_chunk(b"eXIf", exif)})

    cases = {f"{n}.{ending}": (ending, n) for ending in ("jpg", "png", "late.png", "webp", "tif") for n in range(1, 9)}
    pictures = by_name(show(workspace, folder_of(workspace, {name: tagged(*case) for name, case in cases.items()})))
    for name, (_, number) in cases.items():
        degrees, mirror = EXIF_TURNS[number - 1]
        with subtests.test(name):
            assert pictures[name].size == ((HEIGHT, WIDTH) if degrees % 180 else (WIDTH, HEIGHT))
            assert_colors(pictures[name].corners(), turned(degrees, mirror))


def flat_cmyk_jpeg(samples):
    """One 8x8 block for each ink, with only its mean: a 4-bit code for the length, the value, and a 1-bit end."""
    bits = ""
    for sample in samples:
        length = abs(sample - 128).bit_length()
        bits += f"{length:04b}{(sample - 128 - (sample < 128)) % 2**length:0{length}b}0"
    scan = int(bits + "1" * (-len(bits) % 8), 2).to_bytes((len(bits) + 7) // 8, "big").replace(b"\xff", b"\xff\0")
    headers = [
        segment(0xEE, b"Adobe\0\x64" + bytes(5)),
        segment(0xDB, b"\0" + b"\x08" * 64),
        segment(0xC0, struct.pack(">BHHB", 8, 8, 8, 4) + b"".join(bytes([ink, 0x11, 0]) for ink in b"CMYK")),
        segment(0xC4, bytes([0, 0, 0, 0, 9]) + bytes(12) + bytes(range(9))),
        segment(0xC4, bytes([0x10, 1]) + bytes(16)),
        segment(0xDA, b"\x04C\0M\0Y\0K\0\0\x3f\0"),
    ]
    return b"\xff\xd8" + b"".join(headers) + scan + b"\xff\xd9"


def test_cmyk(workspace):
    inks = bytes([5, 205, 155, 51])
    files = {
        "a.jpg": flat_cmyk_jpeg([255 - ink for ink in inks]),
        "b.tif": tiff_image(8, 8, inks * 64, {262: 5, 277: 4}),
    }
    shown = show(workspace, folder_of(workspace, files))
    assert_colors([picture.at(4, 4) for picture in shown.pictures], [(200, 40, 80)] * 2, 1)


def test_16_bits_are_scaled(workspace):
    # The low bytes differ from the high ones, so that the wrong half would show.
    samples = [level << 8 | 128 for level in quarters().rgb]
    big, little = (struct.pack(f"{order}{len(samples)}H", *samples) for order in "><")
    files = {
        "a.png": png(WIDTH, HEIGHT, rows_of(big), depth=16),
        "b.pnm": b"P6\n%d %d\n65535\n" % (WIDTH, HEIGHT) + big,
        "c.tif": tiff_image(WIDTH, HEIGHT, little, {258: 16}),
    }
    shown = show(workspace, folder_of(workspace, files))
    assert_colors([color for picture in shown.pictures for color in picture.corners()], CORNERS * 3, 1)


def test_what_is_transparent_lies_on_white(workspace):
    rgba = quarters(corners=[(*RED, 255), (*RED, 0), (*BLUE, 255), (55, 155, 5, 102)]).rgb
    folder_of(workspace, {"a.png": png(WIDTH, HEIGHT, rows_of(rgba), kind=6)})
    stills = workspace.folder / "in"
    outputs = [stills / "b.tif", stills / "c.bmp", "-pix_fmt", "rgba64le", stills / "d.tif"]
    media.ffmpeg("-i", stills / "a.png", *outputs, "-c:v", "libwebp", "-lossless", 1, stills / "e.webp")
    found = [color for picture in show(workspace, stills).pictures for color in picture.corners()]
    assert_colors(found, [RED, WHITE, BLUE, (175, 215, 155)] * 5, 2)


def test_names_as_people_choose_them(workspace, jpeg):
    names = ["100% %d.jpg", "IMG 0001.JPG", "café [2].Jpeg", "really a jpeg.png"]
    strays = {"Thumbs.db": b"\1", "notes.txt": b"x", "._IMG 0001.JPG": b"\0\5\x16\7", "old.jpg/x.txt": b""}
    pictures = by_name(show(workspace, folder_of(workspace, dict.fromkeys(names, jpeg) | strays)))
    assert list(pictures) == names
    for picture in pictures.values():
        assert_colors(picture.corners(), CORNERS)


def test_inputs_with_one_stem_keep_their_own_outputs(workspace):
    colors = {"a/x.ppm": CORNERS[0], "a/x.pgm": CORNERS[1], "b/x.ppm": CORNERS[2]}
    folder_of(workspace, {name: Picture(1, 1, bytes(color)).ppm() for name, color in colors.items()})
    pipeline = workspace.write("p.yaml", 'version: 1\nstages: [{type: write_images, path: "{stem}.ppm"}]')
    workspace.mxpipe("run", pipeline, "-i", "in/*/*")
    assert sorted(Picture.read(path).at(0, 0) for path in workspace.out.rglob("*.ppm")) == sorted(colors.values())


def test_each_broken_file_is_named_and_the_rest_are_read(workspace, jpeg, webp):
    whole = png(WIDTH, HEIGHT, rows_of(quarters().rgb))
    broken = {
        "cut.jpg": jpeg[:-40],
        "cut.png": whole[: len(whole) // 2],
        "cut.webp": webp[:-20],
        "cut.tif": tiff_image(WIDTH, HEIGHT, quarters().rgb)[:999],
        "cut.ppm": quarters().ppm()[:999],
        "empty.jpg": b"",
        "page.jpg": b"<html>Not found</html>",
    }
    shown = show(workspace, folder_of(workspace, broken | {"whole.png": whole}), status=1)
    assert list(by_name(shown)) == ["whole.png"]
    assert [name for name in broken if name not in shown.log] == []


def test_harmless_flaws_pass_in_silence(workspace, jpeg):
    scan = jpeg.index(b"\xff\xda")
    files = {
        "stray-bytes.jpg": jpeg[:scan] + b"\0\0\0" + jpeg[scan:],
        "no-end-marker.jpg": jpeg[:-2],
        "motion-photo.jpg": jpeg + b"\0\0\0\x18ftypmp42",
        "odd-profile.png": png(WIDTH, HEIGHT, rows_of(quarters().rgb), before=png_chunk(b"gAMA", bytes(4))),
    }
    result = workspace.detect("-i", folder_of(workspace, files), "--log-level", "warning")
    assert result.stderr == ""
    assert len(workspace.records()) == len(files)


def test_a_label_with_accents_is_drawn_with_them(workspace):
    workspace.write("p.yaml", "version: 1\nstages: [{type: detect, model: m}, {type: draw}, {type: write_images}]")
    folder_of(workspace, {"a.ppm": quarters().ppm()})
    card = (workspace.models / "yolox-nano.yaml").read_text()

    def drawn(label):
        labels = workspace.folder / "labels.txt"
        labels.write_bytes(f"{label}\n".encode() * len(stub_model.CLASSES))
        (workspace.models / "m.yaml").write_text(card.replace(str(stub_model.LABELS), str(labels)))
        workspace.mxpipe("run", "p.yaml", "-i", "in")
        return (workspace.out / "in/000000.jpg").read_bytes()

    assert len({drawn("vélo"), drawn("velo"), drawn("v??lo")}) == 3


def test_photos_in_every_orientation_look_alike(workspace, formats):
    pictures = show(workspace, formats / "exif").pictures
    assert len(pictures) == 9
    for picture in pictures:
        assert picture.size == pictures[1].size
        assert mean_difference(picture.rgb[::997], pictures[1].rgb[::997]) < 4


def test_jpeg_encodings_look_like_their_original(workspace, formats):
    pictures = by_name(show(workspace, formats / "jpeg"))
    original = pictures.pop("peacock.png").rgb
    gray = pictures.pop("peacock.grayscale.jpeg").rgb
    luma = [0.299 * r + 0.587 * g + 0.114 * b for r, g, b in zip(*(original[c::3] for c in range(3)), strict=True)]
    assert mean_difference(gray[::3], luma) < 8
    assert len(pictures) == 8
    for name, picture in pictures.items():
        assert mean_difference(picture.rgb, original) < 12, name


def test_pngsuite_looks_as_ffmpeg_shows_it_on_white(workspace, formats):
    paths = sorted((formats / "pngsuite").glob("*.png"))
    arguments = [word for path in paths for word in ("-threads", 1, "-i", path)]
    for index, path in enumerate(paths):
        flags = "accurate_rnd+full_chroma_int+full_chroma_inp"
        arguments += [
            "-map",
            index,
            "-sws_flags",
            flags,
            "-pix_fmt",
            "rgba",
            "-f",
            "rawvideo",
            workspace.folder / path.stem,
        ]
    media.ffmpeg("-filter_threads", 1, *arguments)
    pictures = by_name(show(workspace, formats / "pngsuite"))
    for path in paths:
        rgba = (workspace.folder / path.stem).read_bytes()
        expected = [255 - (255 - rgba[i]) * rgba[i | 3] / 255 for i in range(len(rgba)) if i % 4 < 3]
        assert mean_difference(pictures[path.name].rgb, expected) < 1, path.name
