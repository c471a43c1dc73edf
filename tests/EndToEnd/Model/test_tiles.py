"""`tiles` on `detect`."""

import random

import pytest

from color_models import COLORS, finder, paint, run

pytestmark = pytest.mark.pixels

SIZE = (330, 230)


def random_boxes(rng):
    """One of each color, in columns of their own so that none hides another."""
    edges = sorted(rng.sample(range(0, SIZE[0] + 1, 10), 6))
    rows = [sorted(rng.sample(range(0, SIZE[1] + 1, 10), 2)) for _ in COLORS]
    return {color: [edges[2 * n], rows[n][0], edges[2 * n + 1], rows[n][1]] for n, color in enumerate(COLORS)}


@pytest.mark.parametrize(
    ("tiles", "batch", "before"),
    [("auto", 1, []), ([4, 3], 4, []), ([1, 1], 1, []), ([2, 3], 1, [{"type": "op", "op": "rotate", "degrees": 90}])],
)
def test_each_object_comes_out_once_wherever_edges_cut_it(workspace, tiles, batch, before):
    rng = random.Random(7)
    scenes = [random_boxes(rng) for _ in range(30)]
    pictures = [paint(SIZE, *scene.items()) for scene in scenes]
    records = run(workspace, pictures, *before, finder(workspace, batch=batch) | {"tiles": tiles})
    for scene, record in zip(scenes, records, strict=True):
        assert sorted(found["label"] for found in record["objects"]) == sorted(COLORS)
        for found in record["objects"]:
            assert found["box"] == pytest.approx(scene[found["label"]], abs=2)


def test_tiles_find_what_is_too_small_for_the_whole_picture(workspace):
    speck = [600, 400, 602, 402]
    picture = paint((1024, 1024), ("green", speck))
    assert run(workspace, [picture], finder(workspace))[0]["objects"] == []
    (found,) = run(workspace, [picture], finder(workspace) | {"tiles": "auto"})[0]["objects"]
    assert found["box"] == pytest.approx(speck, abs=0.3)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"tiles": [0, 2]}, "'tiles' must be auto, or [columns, rows]"),
        ({"tiles": "many"}, "not 'many'"),
        ({"tile_overlap": 0.3}, "'tile_overlap' needs 'tiles'"),
        ({"tiles": "auto", "within": "red"}, "cannot be used together"),
    ],
)
def test_a_mistake_is_named_before_the_run(workspace, keys, named):
    assert named in run(workspace, [paint(SIZE)], finder(workspace) | keys, status=2)
