"""What a wheel holds, from this build: the same components that pip installs, with no second compilation."""

import ast
import json
import re
import sys
import tomllib
from pathlib import Path

from python_package import BUILD, inside_workspace, mxbase  # noqa: F401
from workspace import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())

PROGRAM = """
import json, sys
import mxbase

overrides = {"detect.model": "detr-resnet-50", "detect.engine": "openvino"}
results = list(mxbase.Pipeline("detect", inputs=sys.argv[1], overrides=overrides))
maps = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
modules = [getattr(module, "__file__", None) for name, module in sys.modules.items() if name.startswith("mxbase")]
print(json.dumps({"labels": [one.label for one in results[0].objects], "files": [*maps, *modules]}))
"""


def test_the_installed_package_needs_neither_the_checkout_nor_the_cache(workspace, clip):
    settings = PROJECT["tool"]["scikit-build"]
    site = workspace.folder / "site"
    package = site / settings["wheel"]["install-dir"]
    for component in settings["install"]["components"]:
        workspace.execute("cmake", "--install", BUILD, "--component", component, "--prefix", package)
    workspace.environment["PYTHONPATH"] = str(site)

    report = json.loads(workspace.execute(sys.executable, "-c", PROGRAM, clip).stdout)
    assert report["labels"] == ["person"]
    own = [file for file in report["files"] if re.search("mxbase|openvino", Path(file).name, re.IGNORECASE)]
    own += [file for file in report["files"] if file.endswith((".py", mxbase._native.__file__.split("/")[-1]))]
    assert any("cpu_plugin" in file for file in own)
    assert [file for file in own if not file.startswith(str(workspace.folder))] == []

    files = {str(path.relative_to(package)) for path in package.rglob("*")}
    assert {"py.typed", "_native.pyi", "share/mxbase/models/yolox-nano.yaml"} <= files
    assert [path for path in package.rglob("*") if path.is_symlink()] == []
    assert [file for file in files if "telemetry" in file] == []
    assert [re.match(r"\w+", name)[0] for name in PROJECT["project"]["dependencies"]] == ["numpy"]

    module, function = PROJECT["project"]["scripts"]["mxpipe"].split(":")
    listing = workspace.execute(sys.executable, "-c", f"import {module}; {module}.{function}()", "models").stdout
    assert "yunet" in listing


def declared(body, prefix=""):
    """Each function's parameters, by its qualified name."""
    found = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            found |= declared(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            found[prefix + node.name] = [parameter.arg for parameter in node.args.posonlyargs + node.args.args]
    return found


def compiled(scope, prefix=""):
    found = {}
    for name, value in vars(scope).items():
        if isinstance(value, type):
            found |= compiled(value, f"{name}.")
        elif hasattr(value, "__nb_signature__"):
            ((signature, *_),) = value.__nb_signature__
            parameters = signature.split("(", 1)[1].rsplit(") ->", 1)[0]
            found[prefix + name] = re.findall(r"^self|\w+(?=: )", parameters)
    return found


def test_the_stub_matches_the_module():
    stub = declared(ast.parse((ROOT / "MxBase/Python/mxbase/_native.pyi").read_text()).body)
    assert "Pipeline.push" in stub
    assert stub == compiled(mxbase._native)


def test_the_version_is_that_of_mxpipe(workspace):
    assert mxbase.__version__ in workspace.mxpipe("--version").stdout
