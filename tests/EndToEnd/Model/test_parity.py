"""Real models give the same results as in Python, on each engine."""

import os
from pathlib import Path

import pytest

import parity
from workspace import ROOT


@pytest.fixture
def data():
    if not os.environ.get("MXBASE_TEST_DATA"):
        pytest.skip("needs the real models in MXBASE_TEST_DATA")
    return Path(os.environ["MXBASE_TEST_DATA"])


# It quantizes as it runs, which turns the last bit of a float into whole steps.
CHAOTIC = parity.QUANTIZED


@pytest.mark.parametrize(
    ("model", "within", "engine"),
    [(*case, engine) for case in parity.CASES for engine in parity.ENGINES if (case[0], engine) != (CHAOTIC, "native")],
)
def test_a_real_model_agrees_with_python(workspace, data, model, within, engine):
    if engine == "onnxruntime" and not os.environ.get("MXBASE_ONNXRUNTIME"):
        pytest.skip("needs ONNX Runtime, which ./mx test installs with micromamba")
    files = parity.pictures(data, 2 if within else 4)
    comparison = parity.compare(workspace, data, files, model, engine, within=within)
    assert comparison.compared >= len(files) // 2
    if (model, engine) == (CHAOTIC, "openvino") and comparison.misses():
        assert max(comparison.misses().values()) < comparison.compared / 4
        pytest.xfail(f"a dynamically quantized model differs between engines: {comparison.worst()}")
    assert not comparison.misses(), comparison.worst()


@pytest.mark.parametrize("model", ["yunet-320", "squeezenet", "selfie-segmentation"])
def test_the_comparison_notices_swapped_channels(workspace, data, model):
    text = (ROOT / f"models/{model}.yaml").read_text().replace("imagenet.txt", str(ROOT / "models/imagenet.txt"))
    right, wrong = ("rgb", "bgr") if "color: rgb" in text else ("bgr", "rgb")
    card = workspace.write("swapped.yaml", text.replace(f"color: {right}", f"color: {wrong}"))
    assert parity.compare(workspace, data, parity.pictures(data, 2), model, "openvino", card=card).misses()


@pytest.mark.parametrize(("score", "misses"), [(0.26, {}), (0.28, {"box IoU": 2})])
def test_only_an_object_at_the_threshold_may_lack_a_partner(score, misses):
    comparison = parity.Comparison()
    found = {"box": [0, 0, 9, 9], "score": score, "class_id": 0}
    comparison.add_objects([found], [found | {"class_id": 1}])
    assert comparison.misses() == misses
