"""The sample kernel module, used from a pipeline file."""

import pytest

from pictures import CORNERS, Picture, assert_colors, quarters

pytestmark = pytest.mark.pixels

TINT = [(0.393, 0.769, 0.189), (0.349, 0.686, 0.168), (0.272, 0.534, 0.131)]


def sepia(rgb, strength):
    tinted = [sum(weight * level for weight, level in zip(row, rgb, strict=True)) for row in TINT]
    return tuple(min(255, round(old + strength * (new - old))) for old, new in zip(rgb, tinted, strict=True))


def run_sample(workspace, *settings, status=0):
    (workspace.folder / "in.ppm").write_bytes(quarters(97, 65).ppm())
    options = [word for setting in ("write_images.path=tinted.ppm", *settings) for word in ("--set", setting)]
    return workspace.mxpipe("run", workspace.program.with_name("sepia.yaml"), "-i", "in.ppm", *options, status=status)


def test_the_sample_tints_every_pixel(workspace):
    run_sample(workspace)
    found = Picture.read(workspace.out / "tinted.ppm")
    expected = quarters(97, 65, [sepia(color, 0.8) for color in CORNERS])
    assert_colors([found.rgb], [expected.rgb], levels=1)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("op_2.function=sepai", "'sepia'"),
        ("op_2.module=./in.ppm", "not an ELF file"),
        ("op_2.module=./absent.so", "absent.so"),
    ],
)
def test_a_wrong_module_or_function_is_a_mistake_in_the_file(workspace, setting, message):
    assert message in run_sample(workspace, setting, status=2).stderr


def test_a_failed_kernel_fails_the_source(workspace):
    assert "the strength must be from 0 to 1" in run_sample(workspace, "op_2.arguments=2", status=1).stderr
