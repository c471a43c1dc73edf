"""Fusion, tuning and devices, as mxpipe shows them."""

import re

import pytest

import media

pytestmark = pytest.mark.pixels

EDITS = """stages:
  - {type: op, op: add, value: [10, 20, 30]}
  - {type: op, op: flip}
  - {type: op, op: threshold, value: 100}
  - {type: write_images, path: "{frame}.ppm"}
"""


def pictures(workspace):
    return [(workspace.out / f"{frame}.ppm").read_bytes() for frame in range(media.CLIP_FRAMES)]


def test_neighboring_op_stages_are_one_pass_with_the_same_result(workspace, clip):
    fused = workspace.write("fused.yaml", EDITS)
    assert "convert_color + add + flip + threshold (fused" in workspace.mxpipe("explain", fused, "-i", clip).stdout
    workspace.mxpipe("run", fused, "-i", clip)
    together = pictures(workspace)

    apart = workspace.write("apart.yaml", EDITS.replace("}\n", "}\n  - {type: draw}\n"))
    assert "flip +" not in workspace.mxpipe("explain", apart, "-i", clip).stdout
    workspace.mxpipe("run", apart, "-i", clip)
    assert pictures(workspace) == together
    assert set(together[0][-96 * 64 * 3 :]) == {0, 255}


def test_a_picture_that_is_still_needed_is_not_fused_away(workspace, clip):
    stages = "stages: [{type: op, op: flip}, {type: detect, model: yolox-nano}]"
    report = workspace.mxpipe("explain", workspace.write("pipeline.yaml", stages), "-i", clip).stdout
    assert "op+detect.preprocess" in report
    assert "not fused with the next: the output of flip is kept" in report


def test_later_runs_use_what_tune_has_kept(workspace, clip):
    pipeline = workspace.write("pipeline.yaml", "stages: [{type: op, op: convert_color, to: gray}]")
    table = workspace.mxpipe("tune", pipeline, "-i", clip, "--runs", 3).stdout
    assert re.search(r"^convert_color\(.*uint8\[64,96,1\]$", table, re.MULTILINE)
    assert len(re.findall(r" ms\b", table)) >= 2
    (winner,) = re.findall(r"^  (\w+) .* kept$", table, re.MULTILINE)
    (stored,) = workspace.cached_files()
    assert stored.read_text().endswith(f"\n{winner}\n")

    stored.write_text(stored.read_text().replace(f"\n{winner}\n", "\nreference\n"))
    assert "convert_color (reference)" in workspace.mxpipe("explain", pipeline, "-i", clip).stdout
    stored.write_text("damaged")
    assert "convert_color (reference)" not in workspace.mxpipe("explain", pipeline, "-i", clip).stdout


def test_visible_devices(workspace):
    workspace.environment.pop("MXBASE_VISIBLE_DEVICES", None)
    last = re.findall(
        r"^cpu:\d+ .* kernels, the machine's device (\d+)", workspace.mxpipe("devices").stdout, re.MULTILINE
    )[-1]
    workspace.environment["MXBASE_VISIBLE_DEVICES"] = last
    assert re.findall(r"^(\S+) .* device (\d+)", workspace.mxpipe("devices").stdout, re.MULTILINE) == [
        ("cpu", last),
        ("cpu:0", last),
    ]
    workspace.environment["MXBASE_VISIBLE_DEVICES"] = "4096"
    assert "names '4096'" in workspace.mxpipe("devices", status=2).stderr
