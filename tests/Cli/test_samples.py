"""The C++ samples, which are built beside mxpipe."""

import json

import media


def test_detect_objects_finds_people(real_workspace, real_model, people_video):
    video = media.first_frames(people_video, 2, real_workspace.folder / "people.avi")
    result = real_workspace.execute(real_workspace.program.with_name("detect_objects"), video, real_model)
    assert "person" in result.stdout


def test_detect_objects_names_a_missing_video(workspace):
    result = workspace.execute(workspace.program.with_name("detect_objects"), "absent.mp4", status=2)
    assert "absent.mp4" in result.stderr


def test_single_operator_prints_its_result(workspace):
    assert workspace.execute(workspace.program.with_name("single_operator")).stdout.strip()


def test_push_frames_gets_each_tag_back(workspace):
    lines = workspace.execute(workspace.program.with_name("push_frames")).stdout.splitlines()
    assert [json.loads(line)["tag"] for line in lines] == ["picture 0", "picture 1", "picture 2"]
