"""What the tests that need a GPU share."""

import os

import pytest


def require_gpu(workspace):
    if "cuda:0" in workspace.mxpipe("devices").stdout:
        return
    if os.environ.get("MXBASE_REQUIRE_GPU") == "1":
        pytest.fail("there is no GPU, and MXBASE_REQUIRE_GPU is set")
    pytest.skip("needs a GPU, and the preset cuda")


def has_cuda_provider():
    """The GPU build of ONNX Runtime keeps that provider in a file beside its library."""
    folder = os.path.dirname(os.environ.get("MXBASE_ONNXRUNTIME", ""))
    return os.path.exists(os.path.join(folder, "libonnxruntime_providers_cuda.so"))


needs_cuda_provider = pytest.mark.skipif(not has_cuda_provider(), reason="needs the GPU build of ONNX Runtime")
