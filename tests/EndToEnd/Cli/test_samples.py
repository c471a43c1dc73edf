"""The C++ samples, which are built beside mxpipe."""

import json

import color_models
import media


def test_detect_objects_finds_people(real_workspace, real_model, people_video):
    video = media.first_frames(people_video, 2, real_workspace.folder / "people.avi")
    result = real_workspace.execute(real_workspace.program.with_name("detect_objects"), video, real_model)
    assert "person" in result.stdout


def test_detect_objects_names_a_missing_video(workspace):
    result = workspace.execute(workspace.program.with_name("detect_objects"), "absent.mp4", status=2)
    assert "absent.mp4" in result.stderr


def test_single_operator_prints_its_result(workspace):
    printed = workspace.execute(workspace.program.with_name("single_operator")).stdout
    assert printed.endswith(" gave uint8[360,640,3], a ramp from 0 to 255\n")


def test_push_frames_gets_each_tag_back(workspace):
    lines = workspace.execute(workspace.program.with_name("push_frames")).stdout.splitlines()
    assert [json.loads(line)["tag"] for line in lines] == ["picture 0", "picture 1", "picture 2"]


def run_on_patches(workspace, sample, size, patches, *arguments):
    pixels = color_models.paint(size, *patches)
    (workspace.folder / "in.ppm").write_bytes(b"P6 %d %d 255\n" % size + pixels.tobytes())
    return workspace.execute(workspace.program.with_name(sample), "in.ppm", *arguments).stdout.splitlines()


def test_cascade_prints_faces_under_their_person(workspace):
    color_models.finder(workspace, "yolox-nano", labels=["person", "cat", "dog"])
    color_models.finder(workspace, "yunet-320", labels=["face", "ear"], unused_classes=[0])
    lines = run_on_patches(workspace, "cascade", (128, 128), [("red", [8, 8, 72, 120]), ("green", [24, 16, 56, 48])])
    assert lines == ["0.00 s: person at 8,8", "  face at 24,16 (1.00)"]


def test_tiling_finds_a_speck(workspace):
    color_models.finder(workspace, "yolox-nano")
    lines = run_on_patches(workspace, "tiling", (1024, 1024), [("green", [600, 400, 602, 402])])
    assert lines == ["0.00 s: 0 without tiles, 1 with"]


def test_run_model_classifies_what_it_detects(workspace):
    color_models.finder(workspace)
    color_models.classifier(workspace, labels=["ruby", "jade", "lapis"])
    patches = [("red", [8, 8, 40, 40]), ("blue", [64, 80, 96, 112])]
    lines = run_on_patches(workspace, "run_model", (128, 128), patches, "finder", "color")
    assert sorted(lines) == ["blue at 64,80: lapis (1.00)", "red at 8,8: ruby (1.00)"]
