"""Everyday videos that are easy to misread."""

import math
import struct

import pytest

import media
import stub_model
from pictures import (
    CORNERS,
    HEIGHT,
    WIDTH,
    Picture,
    assert_colors,
    encode,
    encode_all,
    quarters,
    show,
    show_each,
    turned,
)

H264 = "-c:v libx264 -preset ultrafast -qp 4"
H265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:qp=4"
VP9 = "-c:v libvpx-vp9 -deadline realtime -lossless 1"
AV1 = "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 4"
PLAIN = f"{H264} -pix_fmt yuv420p"
GRAYS = [(level,) * 3 for level in (0, 70, 255, 170)]
GRAY_FORMATS = [("gray", 8, "tv"), ("gray", 8, "pc"), ("gray10le", 10, "tv"), ("gray10le", 10, "pc")]
ORIENTATIONS = [(degrees, mirror) for mirror in (False, True) for degrees in (0, 90, 180, 270)]


def steady(count):
    return pytest.approx([frame / 25 for frame in range(count)], abs=0.002)


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def with_display_matrix(video, path, clockwise, mirror=False):
    """ffmpeg 5 cannot write a mirror into a track's header."""
    data = bytearray(video.read_bytes())
    cos, sin = (round(65536 * function(math.radians(clockwise))) for function in (math.cos, math.sin))
    sign = -1 if mirror else 1
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, sign * cos, sign * sin, 0, -sin, cos)
    path.write_bytes(data)
    return path


def assert_video(shown, count, corners=CORNERS, size=(WIDTH, HEIGHT), levels=4):
    assert [picture.size for picture in shown.pictures] == [size] * count
    assert shown.times == steady(count)
    for picture in shown.pictures:
        assert_colors(picture.corners(), corners, levels)


def assert_turned(shown, degrees, mirror):
    assert_video(shown, 5, turned(degrees, mirror), (HEIGHT, WIDTH) if degrees % 180 else (WIDTH, HEIGHT))


def written(workspace, video):
    """The video that write_video makes: its properties, and its pictures as ffmpeg shows them."""
    workspace.mxpipe("run", workspace.write("copy.yaml", "version: 1\nstages: [{type: write_video}]"), "-i", video)
    path = workspace.out / f"{video.stem}.mp4"
    facts = media.probe(path)
    rgb = media.ffmpeg("-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    size = facts["width"], facts["height"]
    step = 3 * math.prod(size)
    return facts, [Picture(*size, rgb[start : start + step]) for start in range(0, len(rgb), step)]


def model_scale(record):
    """How many pixels of the model's input one stored pixel took, across and down, by where the stub's box ends."""
    corner = 8 + 4 * math.e
    (found,) = record["objects"]
    return corner / found["box"][2], corner / found["box"][3]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("videos")


@pytest.fixture(scope="module")
def plain(folder):
    return encode(folder / "plain.mp4", f"{PLAIN} -g 3", frames=5)


@pytest.fixture(scope="module")
def stream(folder):
    return encode(folder / "stream.ts", f"{PLAIN} -g 3", frames=10)


def test_the_container_turns_and_mirrors(workspace, plain):
    videos = {
        way: with_display_matrix(plain, workspace.folder / "{}-{}.mp4".format(*way), *way) for way in ORIENTATIONS
    }
    shown = show_each(workspace, videos.values())
    for way, video in videos.items():
        assert_turned(shown[video.stem], *way)


def test_an_orientation_message_holds_for_the_frames_after_it(workspace, plain):
    ways = {
        "rotate=90": (270, False),
        "rotate=180": (180, False),
        "rotate=-90": (90, False),
        "flip=horizontal": (0, True),
        "flip=vertical": (180, True),
    }
    videos = [workspace.folder / f"{message}.h264" for message in ways]
    insert = "h264_mp4toannexb,h264_metadata=display_orientation=insert:"
    media.ffmpeg(
        "-i", plain, *[word for video in videos for word in ("-c", "copy", "-bsf:v", insert + video.stem, video)]
    )
    for message, shown in show_each(workspace, videos).items():
        assert_turned(shown, *ways[message])


@pytest.mark.parametrize(("pixels", "size"), [("yuv422p", (96, 64)), ("yuv444p", (97, 65))])
def test_other_samplings_turn_too(workspace, pixels, size):
    video = encode(workspace.folder / "stored.mp4", f"{H264} -pix_fmt {pixels}", quarters(*size))
    assert_video(show(workspace, with_display_matrix(video, workspace.folder / "v.mp4", 90)), 1, turned(90), size[::-1])


def colored(matrix, tag, pixels, levels):
    convert = f"scale=out_color_matrix={matrix}:out_range={levels}"
    return f"{H264} -pix_fmt {pixels} -vf {convert} -colorspace {tag} -color_range {levels}"


MATRICES = [("bt601", "bt470bg", "yuv420p"), ("bt709", "bt709", "yuv420p"), ("bt2020", "bt2020nc", "yuv420p10le")]
KINDS = {
    **{f"{matrix[0]}-{levels}.mp4": colored(*matrix, levels) for matrix in MATRICES for levels in ("tv", "pc")},
    "422-10-bit.mov": f"{H264} -pix_fmt yuv422p10le",
    "rgb.mkv": "-c:v libx264rgb -qp 0",
    "bottom-up.avi": "-c:v rawvideo -pix_fmt bgr24 -vf vflip -flipped_raw_rgb 1",
    "packed.avi": "-c:v rawvideo -pix_fmt yuyv422",
    "411.mkv": "-c:v ffv1 -pix_fmt yuv411p",
    "interlaced-h264.ts": f"{PLAIN} -flags +ildct+ilme",
    "interlaced-mpeg2.mpg": "-c:v mpeg2video -q:v 1 -flags +ildct+ilme",
    "h265.mp4": f"{H265} -pix_fmt yuv420p10le",
    "vp9.webm": f"{VP9} -pix_fmt yuv444p12le",
    "av1.mkv": f"{AV1} -pix_fmt yuv420p",
    "raw-h264.h264": f"{PLAIN} -bf 2",
    "raw-h265.h265": f"{H265} -pix_fmt yuv420p",
    "raw-obu.obu": f"{AV1} -pix_fmt yuv420p",
    "raw-m2v.m2v": "-q:v 1 -bf 2",
    "raw-mjpeg.mjpeg": "-q:v 1",
}


def test_codecs_pixel_formats_and_colors(workspace, subtests):
    encode_all(workspace.folder, KINDS, frames=5)
    for name, shown in show_each(workspace, [workspace.folder / name for name in KINDS]).items():
        with subtests.test(name):
            assert_video(shown, 5)


def test_gray_follows_its_range(workspace, subtests):
    def sample(level, depth, levels):
        value = round((16 + level * 219 / 255) * 2 ** (depth - 8) if levels == "tv" else level / 255 * (2**depth - 1))
        return value.to_bytes((depth + 7) // 8, "little")

    arguments = []
    for index, (pixels, depth, levels) in enumerate(GRAY_FORMATS):
        raw = workspace.folder / f"{pixels}-{levels}.raw"
        raw.write_bytes(quarters(corners=[sample(gray[0], depth, levels) for gray in GRAYS]).rgb)
        arguments += ["-f", "rawvideo", "-s", f"{WIDTH}x{HEIGHT}", "-pix_fmt", pixels, "-i", raw]
        arguments += ["-map", index, *H265.split(), "-color_range", levels, raw.with_suffix(".mkv")]
    media.ffmpeg(*arguments)
    videos = [workspace.folder / f"{pixels}-{levels}.mkv" for pixels, _, levels in GRAY_FORMATS]
    for name, shown in show_each(workspace, videos).items():
        with subtests.test(name):
            assert_video(shown, 1, GRAYS, levels=2)


def test_an_odd_size_keeps_its_last_column_and_row(workspace):
    video = encode(workspace.folder / "v.mkv", "-c:v ffv1 -vf format=yuv444p -pix_fmt yuv420p", quarters(97, 65))
    shown = show(workspace, video)
    assert_video(shown, 1, size=(97, 65))
    assert_colors([shown.pictures[0].at(96, 64)], [CORNERS[2]])
    facts, (picture,) = written(workspace, video)
    assert (facts["width"], facts["height"]) == (98, 66)
    assert_colors(picture.corners(), CORNERS, 8)


def test_size_format_matrix_and_aspect_may_change_mid_stream(workspace, stream):
    options = f"{H264} -pix_fmt yuv422p10le -vf scale=out_color_matrix=bt709,setsar=2 -colorspace bt709"
    later = encode(workspace.folder / "later.ts", f"{options} -output_ts_offset 0.4", quarters(96, 128), frames=3)
    video = joined(workspace.folder / "v.ts", stream, later)
    shown = show(workspace, video)
    assert [picture.size for picture in shown.pictures] == [(96, 64)] * 10 + [(96, 128)] * 3
    _, copies = written(workspace, video)
    assert len(copies) == 13
    for picture in shown.pictures + copies:
        assert_colors(picture.corners(), CORNERS, 8)
    workspace.detect("-i", video)
    first, *_, last = workspace.records()
    scale = stub_model.SIDE / 96
    assert model_scale(first) == pytest.approx((scale, scale), rel=0.02)
    assert model_scale(last) == pytest.approx((scale, scale / 2), rel=0.02)


def test_written_video_puts_bars_beside_a_frame_of_other_proportions(workspace, stream):
    later = encode(workspace.folder / "later.ts", f"{PLAIN} -output_ts_offset 0.4", quarters(96, 128), frames=3)
    _, (*_, last) = written(workspace, joined(workspace.folder / "v.ts", stream, later))
    black = (0, 0, 0)
    assert_colors([last.at(x, 16) for x in (18, 30, 66, 78)], [black, *CORNERS[:2], black], 12)


@pytest.mark.parametrize(("degrees", "aspect"), [(0, "3:1"), (90, "1:3")])
def test_wide_pixels_reach_the_model_and_written_video_in_proportion(workspace, degrees, aspect):
    stored = encode(workspace.folder / "stored.mp4", f"{PLAIN} -vf setsar=2")
    video = with_display_matrix(stored, workspace.folder / "v.mp4", degrees)
    workspace.detect("-i", video)
    scales = stub_model.SIDE / WIDTH, stub_model.SIDE / WIDTH / 2
    assert model_scale(workspace.records()[0]) == pytest.approx(scales[::-1] if degrees else scales, rel=0.02)
    assert written(workspace, video)[0]["display_aspect_ratio"] == aspect


def test_b_frames_come_in_display_order_to_the_last(workspace):
    video = workspace.folder / "v.mp4"
    ramp = "color=s=32x32:d=0.48,geq=lum=30+15*N:cb=128:cr=128"
    media.ffmpeg("-f", "lavfi", "-i", ramp, "-qp", 4, "-x264-params", "bframes=3:b-adapt=0:scenecut=0", video)
    shown = show(workspace, video)
    assert shown.times == steady(12)
    assert [p.at(8, 8)[1] for p in shown.pictures] == pytest.approx(
        [(14 + 15 * n) * 255 / 219 for n in range(12)], abs=2
    )


def test_a_variable_rate_keeps_its_times(workspace):
    video = encode(workspace.folder / "v.mkv", f"{PLAIN} -vf setpts=N*N", frames=6)
    assert show(workspace, video).times == pytest.approx([n * n / 25 for n in range(6)])


def test_time_goes_on_when_timestamps_jump_back(workspace, stream):
    assert_video(show(workspace, joined(workspace.folder / "v.ts", stream, stream)), 20)


@pytest.mark.parametrize("b_frames", [0, 2])
def test_time_goes_on_when_the_clock_of_mpeg_ts_wraps(workspace, b_frames):
    options = f"{PLAIN} -bf {b_frames} -muxdelay 0 -output_ts_offset {2**33 / 90000 - 0.3}"
    assert_video(show(workspace, encode(workspace.folder / "v.ts", options, frames=15)), 15)


def test_a_damaged_packet_draws_a_warning(workspace, plain):
    video = workspace.folder / "v.mkv"
    media.ffmpeg("-i", plain, "-c", "copy", "-bsf:v", r"noise=amount=eq(n\,1)", video)
    shown = show(workspace, video)
    assert "damaged" in shown.log
    assert shown.times[-1] == pytest.approx(4 / 25)
    assert_colors(shown.pictures[-1].corners(), CORNERS)


def test_sound_and_cover_art_are_passed_over(workspace, plain):
    cover, video, song = (workspace.folder / name for name in ("cover.jpg", "v.mp4", "song.mp4"))
    inputs = ["-f", "lavfi", "-i", "sine=d=0.2", "-i", encode(cover, picture=quarters(200, 200)), "-i", plain]
    with_cover = ["-map", 0, "-map", 1, "-c:v", "copy", "-disposition:v:0", "attached_pic"]
    media.ffmpeg(*inputs, *with_cover, "-map", 2, video, *with_cover, song)
    assert_video(show(workspace, video), 5)
    assert "song.mp4': it holds no video" in show(workspace, song, status=1).log


@pytest.mark.parametrize("share", [0, 0.5])
def test_an_mp4_without_its_index_is_refused(workspace, plain, share):
    data = plain.read_bytes()
    (workspace.folder / "cut.mp4").write_bytes(data[: int(share * data.index(b"moov"))])
    assert "cut.mp4': cannot open" in show(workspace, "cut.mp4", status=1).log


def test_a_file_cut_short_gives_its_frames_and_fails(workspace):
    video = encode(workspace.folder / "v.mp4", f"{PLAIN} -g 1 -movflags faststart", frames=20)
    video.write_bytes(video.read_bytes()[:-1000])
    shown = show(workspace, video, status=1)
    assert "cut short" in shown.log
    assert 5 < len(shown.records) < 20


@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
    ids=["hls", "concat"],
)
def test_a_playlist_saved_as_a_video_reads_no_other_file(workspace, stream, playlist):
    joined(workspace.folder / "other.ts", stream)
    shown = show(workspace, workspace.write("v.mp4", playlist), status=1)
    assert "v.mp4" in shown.log
    assert shown.pictures == []
