"""The settings file, and the options that override it."""

import pytest

import stub_model
from workspace import ROOT


def test_the_shipped_file_holds_the_defaults(workspace):
    shipped = workspace.mxpipe("devices", "--settings", ROOT / "config/settings.yaml")
    assert shipped.stdout == workspace.mxpipe("devices").stdout


def test_the_option_for_threads_overrides_the_file(workspace):
    settings = workspace.write("settings.yaml", "threads: 3")
    assert " 3 worker" in workspace.mxpipe("devices", "--settings", settings).stdout
    assert " 5 worker" in workspace.mxpipe("devices", "--settings", settings, "--threads", 5).stdout


def test_the_environment_can_name_the_file(workspace):
    workspace.environment["MXBASE_SETTINGS"] = workspace.write("settings.yaml", "threads: 7")
    assert " 7 worker" in workspace.mxpipe("devices").stdout


def test_the_option_for_the_log_level_overrides_the_file(workspace, clip):
    settings = workspace.write("settings.yaml", "log_level: error")
    assert workspace.detect("-i", clip, "--settings", settings).stderr == ""
    assert "frames" in workspace.detect("-i", clip, "--settings", settings, "--log-level", "info").stderr


def test_errors_are_appended_to_the_log_file(workspace):
    workspace.write("mxbase.log", "an earlier line\n")
    settings = workspace.write("settings.yaml", "log_file: mxbase.log")
    workspace.detect("-i", workspace.write("broken.mp4", "not a video"), "--settings", settings, status=1)
    earlier, *later = (workspace.folder / "mxbase.log").read_text().splitlines()
    assert earlier == "an earlier line"
    assert any("broken.mp4" in line for line in later)


def test_model_folders_are_relative_to_the_file(workspace, clip):
    folder = workspace.folder / "site/more"
    folder.mkdir(parents=True)
    stub_model.install(folder, "birds", "bird")
    settings = workspace.write("site/settings.yaml", "model_folders: [more]")
    workspace.detect("-i", clip, "--settings", settings, "--set", "detect.model=birds")
    assert workspace.labels() == {"bird"}


def test_a_pool_too_small_for_a_frame_is_an_error(workspace, clip):
    settings = workspace.write("settings.yaml", "pool_cap_mb: 1")
    assert "its cap is 1000000" in workspace.detect("-i", clip, "--settings", settings, status=1).stderr


@pytest.mark.parametrize(("line", "named"), [("thraeds: 2", "'threads'"), ("threads: -1", "-1")])
def test_a_mistake_is_named_with_its_place(workspace, line, named):
    settings = workspace.write("settings.yaml", f"log_level: info\n{line}")
    result = workspace.mxpipe("devices", "--settings", settings, status=2)
    assert result.stderr.startswith("settings.yaml:2:")
    assert named in result.stderr
