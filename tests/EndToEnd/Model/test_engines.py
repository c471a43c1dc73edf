"""Model files of every make on each engine, and the cache of compiled models."""

import json
import os

import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save_model

from gpu import needs_cuda_provider, require_gpu

WIDTH, HEIGHT = 12, 8
PICTURE = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
PLANES = PICTURE.transpose(2, 0, 1)
NCHW = (1, 3, HEIGHT, WIDTH)
FLOAT = TensorProto.FLOAT
HIT = "from the cache"
node = helper.make_node
port = helper.make_tensor_value_info

needs_onnxruntime = pytest.mark.skipif(
    not os.environ.get("MXBASE_ONNXRUNTIME"), reason="needs ONNX Runtime, which ./mx test installs with micromamba"
)


@pytest.fixture(
    params=[
        "default",
        "openvino",
        pytest.param("onnxruntime", marks=needs_onnxruntime),
        pytest.param("cuda", marks=needs_cuda_provider),
    ]
)
def engine(request, workspace):
    if request.param == "cuda":
        require_gpu(workspace)
    return request.param


def install(workspace, nodes, inputs, outputs, weights=None, preprocess=None, external=False, **card):
    arrays = [numpy_helper.from_array(np.asarray(value), name) for name, value in (weights or {}).items()]
    opsets = [helper.make_opsetid(domain, 13 if domain == "" else 1) for domain in {""} | {n.domain for n in nodes}]
    graph = helper.make_graph(nodes, "test", inputs, outputs, arrays)
    (workspace.models / "m.data").unlink(missing_ok=True)
    model = helper.make_model(graph, ir_version=7, opset_imports=opsets)
    save_model(model, workspace.models / "m.onnx", save_as_external_data=external, location="m.data")
    preprocess = {"size": [WIDTH, HEIGHT], "fit": "stretch"} | (preprocess or {})
    card = {"weights": {"file": "m.onnx"}, "preprocess": preprocess, "decoder": "embed"} | card
    (workspace.models / "m.yaml").write_text(json.dumps(card))


def install_flatten(workspace, shape=NCHW, kind=FLOAT, **card):
    install(workspace, [node("Flatten", ["x"], ["y"])], [port("x", kind, shape)], [port("y", kind, None)], **card)


def install_scaling(workspace, seed=0, **options):
    gains = np.random.default_rng(seed).uniform(0.5, 2, NCHW).astype(np.float32)
    nodes = [node("Mul", ["x", "gains"], ["scaled"]), node("Flatten", ["scaled"], ["y"])]
    install(workspace, nodes, [port("x", FLOAT, NCHW)], [port("y", FLOAT, None)], {"gains": gains}, **options)
    return PLANES * gains


def run(workspace, engine="openvino", pictures=(PICTURE,), stage="embed", status=0, **keys):
    folder = workspace.folder / "pictures"
    folder.mkdir(exist_ok=True)
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{index}.png"), picture[..., ::-1])
    where = {"device": "cuda"} if engine == "cuda" else {} if engine == "default" else {"engine": engine}
    stages = [
        {"type": stage, "model": "m", "precision": "fp32"} | where | keys,
        {"type": "write_jsonl", "path": "results.jsonl"},
    ]
    pipeline = workspace.write("pipeline.yaml", json.dumps({"stages": stages}))
    return workspace.mxpipe("--log-level", "debug", "run", pipeline, "-i", folder, status=status)


def failure(workspace, engine):
    lines = run(workspace, engine, status=2).stderr.splitlines()
    return "\n".join(line for line in lines if not line.startswith("debug"))


def assert_embeddings(workspace, *expected):
    for record, values in zip(workspace.records(), expected, strict=True):
        vector = np.ravel(values).astype(float)
        np.testing.assert_allclose(record["embedding"], vector / np.linalg.norm(vector), atol=2e-5)


@pytest.mark.parametrize(
    ("layout", "takes", "given"),
    [
        ("nchw", FLOAT, "float32"),
        ("nchw", FLOAT, "uint8"),
        ("nchw", TensorProto.FLOAT16, "float32"),
        ("nhwc", TensorProto.FLOAT16, "uint8"),
        ("nhwc", TensorProto.UINT8, "uint8"),
        ("nchw", TensorProto.UINT8, "float32"),
    ],
)
def test_layouts_and_element_types(workspace, engine, layout, takes, given):
    expected = PLANES if layout == "nchw" else PICTURE
    install_flatten(workspace, (1, *expected.shape), takes, preprocess={"layout": layout, "element_type": given})
    run(workspace, engine)
    assert_embeddings(workspace, expected)


@pytest.mark.parametrize(
    "shape", [("n", 3, "h", "w"), (None, 3, None, None), ("?", 3, "?", "?"), (3, 3, HEIGHT, WIDTH), None], ids=str
)
def test_batches_and_open_axes(workspace, engine, shape):
    install_flatten(workspace, shape, batch=2)
    pictures = [np.roll(PICTURE, shift, 1) for shift in range(5)]
    run(workspace, engine, pictures)
    assert_embeddings(workspace, *(picture.transpose(2, 0, 1) for picture in pictures))


def test_an_input_with_no_batch_axis(workspace, engine):
    nodes = [node("Flatten", ["x"], ["y"], axis=0)]
    install(workspace, nodes, [port("x", FLOAT, PLANES.shape)], [port("y", FLOAT, None)])
    run(workspace, engine)
    assert_embeddings(workspace, PLANES)


def install_with_constants(workspace, constants):
    nodes = [
        node("Flatten", ["x"], ["flat"]),
        node("Mul", ["flat", "gain"], ["scaled"]),
        node("Cast", ["size"], ["sides"], to=FLOAT),
        node("Concat", ["scaled", "sides"], ["y"], axis=1),
        node("ArgMax", ["flat"], ["brightest"], axis=1),
    ]
    inputs = [port("size", TensorProto.INT64, ("n", 2)), port("x", FLOAT, ("n", *NCHW[1:])), port("gain", FLOAT, ())]
    outputs = [port("brightest", TensorProto.INT64, ("n", 1)), port("y", FLOAT, None)]
    decoder = {"type": "embed", "outputs": ["y"]}
    install(workspace, nodes, inputs, outputs, batch=2, constants=constants, decoder=decoder)


def test_several_inputs_and_outputs(workspace, engine):
    install_with_constants(workspace, {"size": [640, 480], "gain": [0.5]})
    run(workspace, engine, [PICTURE, PICTURE[::-1]])
    assert_embeddings(workspace, *(np.append(planes * 0.5, [640, 480]) for planes in (PLANES, PLANES[:, ::-1])))


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({"gain": [1]}, "under 'constants'"),
        ({"gain": [1], "sise": [1, 2]}, "unknown input 'sise'"),
        ({"gain": [1], "size": [1, 2, 3]}, "'size' is [-1,2], but the card gives 3 value(s)"),
    ],
)
def test_wrong_constants_are_named(workspace, engine, constants, message):
    install_with_constants(workspace, constants)
    assert message in failure(workspace, engine)


@pytest.mark.parametrize("threshold", [0.5, -1], ids=["count varies in trials", "count is steady in trials"])
def test_outputs_whose_length_the_data_decide(workspace, engine, threshold):
    """Each pixel of the first row has a box, which is found if its red is high; or, at -1, unless it is just 1."""
    boxes = np.array([[x, 0, x + 1, HEIGHT] for x in range(WIDTH)], np.float32)
    weights = {"all_boxes": boxes, "places": np.arange(WIDTH), "zero": np.int64(0), "full": np.float32(255)}
    weights["level"] = np.float32(threshold if threshold > 0 else 1)
    test = (
        [node("Greater", ["levels", "level"], ["kept"])]
        if threshold > 0
        else [node("Equal", ["row", "level"], ["dropped"]), node("Not", ["dropped"], ["kept"])]
    )
    nodes = [
        node("Flatten", ["x"], ["flat"]),
        node("Gather", ["flat", "zero"], ["pixels"]),
        node("Gather", ["pixels", "places"], ["row"]),
        node("Div", ["row", "full"], ["levels"]),
        *test,
        node("NonZero", ["kept"], ["labels"]),
        node("Gather", ["all_boxes", "labels"], ["boxes"]),
        node("Gather", ["levels", "labels"], ["scores"]),
    ]
    outputs = [
        port("boxes", FLOAT, (1, "found", 4)),
        port("scores", FLOAT, (1, "found")),
        port("labels", TensorProto.INT64, (1, "found")),
    ]
    labels = [f"column {x}" for x in range(WIDTH)]
    install(workspace, nodes, [port("x", FLOAT, NCHW)], outputs, weights, decoder="ssd", labels=labels)
    columns = [[1, 4, 5, 9], [], [7], list(range(WIDTH))]
    pictures = [np.ones_like(PICTURE) for _ in columns]
    for picture, bright in zip(pictures, columns, strict=True):
        picture[0, bright, 0] = 204
    run(workspace, engine, pictures, "detect")
    for record, bright in zip(workspace.records(), columns, strict=True):
        found = sorted((one["class_id"], one["box"], one["score"]) for one in record["objects"])
        assert found == [(x, boxes[x].tolist(), 0.8) for x in bright]


def test_suppression_inside_the_model(workspace, engine):
    boxes = np.array([[[0, 0, 4, 4], [0, 0, 4, 5], [6, 2, 10, 8]]], np.float32)
    weights = {"all": boxes, "places": np.array([[0, 1, 2]]), "zero": np.int64(0), "two": np.int64(2)}
    weights |= {"most": np.array([10]), "half": np.float32([0.5]), "full": np.float32(255)}
    nodes = [
        node("Flatten", ["x"], ["flat"]),
        node("Gather", ["flat", "places"], ["reds"], axis=1),
        node("Div", ["reds", "full"], ["levels"]),
        node("NonMaxSuppression", ["all", "levels", "most", "half", "half"], ["selected"]),
        node("Gather", ["selected", "two"], ["labels"], axis=1),
        node("Gather", ["all", "labels"], ["boxes"], axis=1),
        node("Gather", ["levels", "labels"], ["scores"], axis=2),
    ]
    outputs = [port("boxes", FLOAT, None), port("scores", FLOAT, None), port("labels", TensorProto.INT64, None)]
    install(workspace, nodes, [port("x", FLOAT, NCHW)], outputs, weights, decoder="ssd", labels=["a", "b", "c"])
    pictures = [np.zeros_like(PICTURE) for _ in range(3)]
    pictures[0][0, :3, 0] = [200, 250, 150]
    pictures[2][0, :3, 0] = [200, 0, 0]
    run(workspace, engine, pictures, "detect")
    found = [[(one["label"], one["box"]) for one in record["objects"]] for record in workspace.records()]
    assert found == [[("b", [0, 0, 4, 5]), ("c", [6, 2, 10, 8])], [], [("a", [0, 0, 4, 4])]]


def test_outputs_stated_for_another_size(workspace, engine):
    """As in a file whose input was opened with an editor."""
    inputs, outputs = [port("x", FLOAT, (1, 3, "h", "w"))], [port("y", FLOAT, (1, 75))]
    install(workspace, [node("Flatten", ["x"], ["y"])], inputs, outputs)
    run(workspace, engine)
    assert_embeddings(workspace, PLANES)


@needs_onnxruntime
def test_a_model_that_only_onnxruntime_reads(workspace):
    nodes = [node("Flatten", ["x"], ["flat"]), node("Binarizer", ["flat"], ["y"], domain="ai.onnx.ml", threshold=99.5)]
    install(workspace, nodes, [port("x", FLOAT, NCHW)], [port("y", FLOAT, (1, PLANES.size))])
    assert "Binarizer" in failure(workspace, "openvino")
    assert "float32[1,288]" in workspace.mxpipe("models", "inspect", workspace.models / "m.onnx").stdout
    run(workspace, "onnxruntime")
    assert_embeddings(workspace, PLANES > 99.5)
    run(workspace, "default")
    assert_embeddings(workspace, PLANES > 99.5)


def test_a_model_of_another_size_is_named(workspace, engine):
    install_flatten(workspace, (1, 3, 5, 5))
    assert "it takes [1,3,5,5], but the card's preprocessing gives [1,3,8,12]" in failure(workspace, engine)


def test_a_batch_that_cannot_be_split_is_named(workspace, engine):
    nodes = [node("Flatten", ["x"], ["y"], axis=0)]
    install(workspace, nodes, [port("x", FLOAT, ("n", *NCHW[1:]))], [port("y", FLOAT, None)], batch=2)
    assert "it runs 2 pictures at once, but its output 'y' is [1,576]" in failure(workspace, engine)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: whole[: len(whole) // 2], "it is cut short"),
        (lambda whole: b"", "the file is empty"),
        (lambda whole: b"version https://git-lfs.github.com/spec/v1\n", "it is not an ONNX model"),
    ],
    ids=["truncated", "empty", "text"],
)
def test_a_damaged_model_is_named(workspace, engine, damage, message):
    install_scaling(workspace)
    path = workspace.models / "m.onnx"
    path.write_bytes(damage(path.read_bytes()))
    assert f"m.onnx': {message}" in failure(workspace, engine)


def test_an_unsupported_operator_is_named(workspace, engine):
    nodes = [node("Frobnicate", ["x"], ["y"], domain="com.example")]
    install(workspace, nodes, [port("x", FLOAT, NCHW)], [port("y", FLOAT, (1, 4))])
    assert "Frobnicate" in failure(workspace, engine)


@needs_onnxruntime
@pytest.mark.parametrize(
    ("library", "message"), [("/missing/libort.so", "set MXBASE_ONNXRUNTIME"), ("libm.so.6", "is not the library of")]
)
def test_a_wrong_library_is_named(workspace, library, message):
    install_flatten(workspace)
    workspace.environment["MXBASE_ONNXRUNTIME"] = library
    error = failure(workspace, "onnxruntime")
    assert library in error
    assert message in error


OLD_LIBRARY = """
#include <stdio.h>
#include <stdlib.h>
__attribute__((constructor)) static void start(void) { fprintf(stderr, "off=%s\\n", getenv("ORT_DISABLE_TELEMETRY")); }
static const void* api(unsigned version) { return NULL; }
static const char* version(void) { return "1.4.0"; }
static const void* base[] = {api, version};
const void* OrtGetApiBase(void) { return base; }
"""


@needs_onnxruntime
def test_telemetry_is_off_before_the_library_starts_and_an_old_one_is_named(workspace):
    install_flatten(workspace)
    workspace.execute("cc", "-shared", "-fPIC", "-o", "old.so", workspace.write("old.c", OLD_LIBRARY))
    workspace.environment |= {"MXBASE_ONNXRUNTIME": "./old.so", "ORT_DISABLE_TELEMETRY": "0"}
    log = failure(workspace, "onnxruntime")
    assert "off=1" in log
    assert "is ONNX Runtime 1.4.0, but 1.17 is the least" in log


def test_a_compiled_model_is_kept_and_replaced_when_damaged(workspace):
    expected = install_scaling(workspace)
    run(workspace)
    (kept,) = workspace.cached_files()
    whole = kept.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 4] ^= 0x40
    for content in (whole, flipped, whole[:100], b""):
        kept.write_bytes(content)
        before = kept.stat().st_ino
        log = run(workspace).stderr
        assert_embeddings(workspace, expected)
        assert workspace.cached_files() == [kept]
        assert (kept.stat().st_ino == before) == (content is whole)
        assert content is not whole or HIT in log


def test_new_weights_beside_the_same_graph_are_compiled_anew(workspace):
    for seed in (1, 2):
        expected = install_scaling(workspace, seed, external=True)
        assert (workspace.models / "m.data").exists()
        run(workspace)
        assert_embeddings(workspace, expected)
    assert len(workspace.cached_files()) == 2


def test_the_cache_drops_what_was_used_least_recently(workspace):
    def use(seed):
        install_scaling(workspace, seed)
        run(workspace)
        return set(workspace.cached_files())

    (first,) = use(1)
    (second,) = use(2) - {first}
    workspace.environment["MXBASE_COMPILED_CACHE_MB"] = f"{2.5 * first.stat().st_size / 1e6:f}"
    assert use(1) == {first, second}
    (third,) = use(3) - {first}
    assert third != second
    assert first.exists()


def test_the_cache_can_be_off_or_unwritable(workspace):
    expected = install_scaling(workspace)
    workspace.environment["MXBASE_COMPILED_CACHE_MB"] = "0"
    run(workspace)
    assert not workspace.cache.exists()

    del workspace.environment["MXBASE_COMPILED_CACHE_MB"]
    workspace.cache.write_text("a file, where a folder should be")
    assert "warning" not in run(workspace).stderr
    assert_embeddings(workspace, expected)
