"""Pipeline, card, label and settings files as people's editors save them."""

import pytest

import stub_model
from pictures import quarters

FILES = {
    "pipeline.yaml": """\
version: 1
sources:
  entrée:
    uri: café.ppm
stages:
  - type: detect
    model: vélos
    min_score: "0.25"
    classes: [piéton]
  - {type: write_jsonl, path: results.jsonl}
""",
    "modèles/vélos.yaml": """\
weights:
  file: stub.onnx
preprocess:
  size: ["416", '416']
  align: top_left
decoder: yolox
labels: étiquettes.txt
""",
    "modèles/étiquettes.txt": "".join(f"{label}\n" for label in ["piéton", *stub_model.CLASSES[1:]]),
    "settings.yaml": 'threads: "1"\nmodel_folders:\n  - modèles\n',
}
WAYS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "carriage-returns": lambda text: text.replace("\n", "\r").encode(),
    "trailing-space": lambda text: text.replace("\n", " \t\n").encode() + b"\n\n",
    "no-last-newline": lambda text: text.rstrip().encode(),
}


def run(workspace, files, status=0):
    (workspace.folder / "modèles").mkdir()
    (workspace.folder / "modèles/stub.onnx").write_bytes(stub_model.weights())
    (workspace.folder / "café.ppm").write_bytes(quarters().ppm())
    for name, text in FILES.items():
        (workspace.folder / name).write_bytes(files.get(name, text.encode()))
    return workspace.mxpipe("run", "pipeline.yaml", "--settings", "settings.yaml", status=status)


@pytest.mark.parametrize("way", WAYS)
def test_the_way_of_saving_changes_nothing(workspace, way):
    run(workspace, {name: WAYS[way](text) for name, text in FILES.items()})
    assert [record["source"] for record in workspace.records()] == ["entrée"]
    assert workspace.labels() == {"piéton"}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_yaml_may_be_utf_16(workspace, encoding):
    run(workspace, {name: f"\ufeff{text}".encode(encoding) for name, text in FILES.items() if name.endswith(".yaml")})
    assert workspace.labels() == {"piéton"}


@pytest.mark.parametrize("name", FILES)
def test_a_legacy_encoding_is_refused_with_the_fix(workspace, name):
    log = run(workspace, {name: FILES[name].encode("cp1252")}, status=2).stderr
    assert name in log
    assert "as UTF-8" in log


@pytest.mark.parametrize(
    ("typed", "pasted", "place", "cause"),
    [
        ("model: ", "model:\u00a0", "8:", "line 7: replace the no-break space"),
        ("    uri", "\u00a0\u00a0\u00a0\u00a0uri", "4:", "no-break space"),
        ("results.jsonl", "\u201cresults.jsonl\u201d", "10:", "curly quotes"),
        ("version", "```yaml\nversion", "1:", "``` lines"),
    ],
)
def test_what_pasting_leaves_behind_is_named(workspace, typed, pasted, place, cause):
    log = run(workspace, {"pipeline.yaml": FILES["pipeline.yaml"].replace(typed, pasted).encode()}, status=2).stderr
    assert log.startswith(f"pipeline.yaml:{place}")
    assert cause in log
