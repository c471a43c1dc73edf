"""Stages and decoders of the user's own: in an application, and as a plugin."""

import json
import re
import shutil

import pytest

import color_models
import media
from workspace import ROOT

NEARNESS = "stages: [{type: nearness}]"


@pytest.fixture
def plugin(workspace):
    """The sample's bytes."""
    return workspace.program.with_name("libnearness.so").read_bytes()


def test_the_stage_sample_raises_one_event_for_each_track(real_workspace, real_model, people_video):
    video = media.first_frames(people_video, 6, real_workspace.folder / "people.avi")
    result = real_workspace.execute(real_workspace.program.with_name("custom_stage"), video, real_model)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert {event["type"] for event in events} == {"arrived"}
    assert "person" in {event["label"] for event in events}
    assert len({event["track"] for event in events}) == len({event["id"] for event in events}) == len(events)


def grid_card(workspace, decoder):
    shutil.copy(ROOT / "models/coco.txt", workspace.folder)
    shutil.copy(workspace.mxpipe("models", "fetch", "yolox-nano").stdout.strip(), workspace.folder)
    card = (ROOT / "models/yolox-nano.yaml").read_text()
    return workspace.write("grid.yaml", card.replace("decoder: yolox", f"decoder: {decoder}"))


@pytest.fixture
def yolox_workspace(real_workspace, real_model):
    if real_model != "yolox-nano":
        pytest.skip("needs the weights of yolox-nano")
    return real_workspace


def test_the_decoder_sample_finds_what_the_built_in_one_does(yolox_workspace, people_video):
    workspace = yolox_workspace
    video = media.first_frames(people_video, 2, workspace.folder / "people.avi")
    result = workspace.execute(workspace.program.with_name("custom_decoder"), video, grid_card(workspace, "grid"))
    stages = "stages: [{type: detect, model: yolox-nano, precision: fp32, specialize: false}, {type: write_jsonl}]"
    workspace.mxpipe("run", workspace.write("built-in.yaml", stages), "-i", video)
    for line, expected in zip(result.stdout.splitlines(), workspace.records(), strict=True):
        assert expected["objects"]
        for own, built_in in zip(json.loads(line)["objects"], expected["objects"], strict=True):
            assert own["label"] == built_in["label"]
            assert [*own["box"], own["score"]] == pytest.approx([*built_in["box"], built_in["score"]], abs=0.02)


@pytest.mark.parametrize(
    ("decoder", "says"),
    [
        ("{type: grid, strides: [8]}", "check the card's strides"),
        ("{type: grid, stride: 8}", r"grid\.yaml:\d+:\d+: .*did you mean 'strides'"),
        ("gird", "did you mean 'grid'"),
    ],
)
def test_a_card_that_does_not_suit_the_decoder_is_refused(yolox_workspace, clip, decoder, says):
    card = grid_card(yolox_workspace, decoder)
    result = yolox_workspace.execute(yolox_workspace.program.with_name("custom_decoder"), clip, card, status=2)
    assert re.search(says, result.stderr)


def test_a_plugin_is_found_beside_the_pipeline_file(workspace):
    color_models.finder(workspace, "yolox-nano", labels=["person", "cat", "dog"])
    pixels = color_models.paint((128, 128), ("red", [8, 8, 40, 120]), ("blue", [64, 80, 96, 112]))
    (workspace.folder / "in.ppm").write_bytes(b"P6 128 128 255\n" + pixels.tobytes())
    pipeline = workspace.program.with_name("nearness.yaml")
    workspace.mxpipe("run", pipeline, "-i", "in.ppm")
    assert workspace.labels() == {"near"}
    workspace.mxpipe("run", pipeline, "-i", "in.ppm", "--set", "nearness.height=0.95")
    assert workspace.labels() == set()


def test_the_reference_knows_a_plugin_from_the_command_line(workspace, plugin):
    (workspace.folder / "a.so").write_bytes(plugin)
    assert "`height` (a number from 0 to 1" in workspace.mxpipe("--plugin", "a.so", "stages", "nearness").stdout
    assert '"nearness"' in workspace.mxpipe("schema", "--plugin", "a.so").stdout
    workspace.mxpipe("stages", "nearness", status=2)


def test_a_plugin_is_loaded_once_by_whatever_name(workspace, plugin):
    (workspace.folder / "a.so").write_bytes(plugin)
    (workspace.folder / "link.so").symlink_to("a.so")
    workspace.mxpipe("--plugin", "a.so", "check", workspace.write("p.yaml", f"plugins: [./a.so, link.so]\n{NEARNESS}"))


def test_each_wrong_plugin_is_reported_with_its_place_and_cause(workspace, plugin):
    wrong = {
        "absent.so": (None, "No such file"),
        "text.so": (b"not a library, but long enough to be taken for one " * 4, "not an ELF file"),
        "cut.so": (plugin[: len(plugin) // 2], "truncated"),
        "kernels.so": (workspace.program.with_name("libsepia.so").read_bytes(), "no MxBase plugin"),
        "old.so": (re.sub(rb"(MxBasePlugin )\d", rb"\g<1>9", plugin), r"built for MxBase 9\.[\d.]+, but this is"),
        "needy.so": (plugin.replace(b"libMxBase.so", b"libAbsent.so"), "libAbsent.so"),
        "twin.so": (plugin, "there is a stage 'nearness' already"),
    }
    (workspace.folder / "good.so").write_bytes(plugin)
    for name, (content, _) in wrong.items():
        if content:
            (workspace.folder / name).write_bytes(content)
    text = "plugins:\n" + "".join(f"- {name}\n" for name in ["good.so", *wrong]) + NEARNESS
    reports = workspace.mxpipe("check", workspace.write("p.yaml", text), status=2).stderr.splitlines()
    for line, (report, (name, (_, says))) in enumerate(zip(reports, wrong.items(), strict=True), 3):
        assert re.match(rf"p\.yaml:{line}:3: cannot load the plugin '{name}': .*({says})", report)
