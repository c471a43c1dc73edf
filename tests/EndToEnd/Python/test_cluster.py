"""Runs cluster_cases.py where Ray can reach nothing outside the machine. The cases share one cluster."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from python_package import mxbase
from workspace import ROOT

NO_NAMESPACE = 77


def test_mxcluster(tmp_path):
    options = [
        "-q",
        "-o",
        f"pythonpath='{ROOT}/benchmarks' '{ROOT}/tests/EndToEnd/Support'",
        "-p",
        "no:cacheprovider",
        "--basetemp",
        tmp_path / "cases",
    ]
    cases = [sys.executable, "-m", "pytest", *options, ROOT / "tests/EndToEnd/Python/cluster_cases.py"]
    environment = os.environ | {"PYTHONPATH": str(Path(mxbase.__file__).parents[1])}
    status = subprocess.run([sys.executable, ROOT / "benchmarks/isolated.py", *cases], env=environment).returncode
    if status == NO_NAMESPACE:
        pytest.skip("Ray needs a network namespace with nothing but loopback, and none can be made here")
    assert status == 0
