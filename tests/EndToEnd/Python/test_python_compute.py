"""Operators and models on NumPy arrays."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import color_models
from python_package import inside_workspace, mxbase  # noqa: F401

pytestmark = pytest.mark.pixels


def test_resize_agrees_with_opencv_for_each_shape():
    resize = mxbase.Operator("resize", width=40, height=30)
    whole = np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8)
    for pixels in (whole, whole[5:70, 9:100], whole[::-1], whole[..., :1], whole):
        expected = cv2.resize(np.ascontiguousarray(pixels), (40, 30)).reshape(30, 40, -1)
        np.testing.assert_allclose(resize(pixels).astype(int), expected, atol=1)


@pytest.mark.parametrize("to", ["uint8", "int32", "int64", "float16", "float32"])
def test_every_element_type_goes_both_ways(to):
    values = np.arange(24, dtype=np.float32).reshape(2, 3, 4).transpose(2, 0, 1)
    converted = mxbase.Operator("convert", to=to)(values)
    assert (converted.dtype, converted.flags.writeable) == (to, True)
    assert not np.shares_memory(converted, values)
    np.testing.assert_array_equal(mxbase.Operator("convert", to="float32")(converted), values)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pixels: mxbase.Operator("resise")(pixels), "'resize'"),
        (lambda pixels: mxbase.Operator("resize", width=0, height=1)(pixels), "width"),
        (lambda pixels: mxbase.Operator("resize", width={}), "'width' must be"),
        (lambda pixels: mxbase.Operator("convert", to="uint8")(pixels.astype(float)), "float64"),
        (lambda pixels: mxbase.Operator("convert", to="uint8")(pixels.reshape([1] * 8 + [-1])), "8"),
        (lambda pixels: mxbase.Operator("convert_color", from_="bgr", to="i420")(pixels), "3 outputs"),
        (lambda pixels: mxbase.Model("yolox-nan"), "'yolox-nano'"),
        (lambda pixels: mxbase.Model("yolox-nano", min_scor=1), "'min_score'"),
        (lambda pixels: mxbase.Model("yolox-nano").infer(pixels), r"uint8\[4,4,3\]"),
        (lambda pixels: mxbase.read_image("absent.png"), "absent.png"),
        (lambda pixels: mxbase.configure_logging("loud"), "loud"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(mxbase.Error, match=message):
        call(np.zeros((4, 4, 3), np.uint8))


def test_one_model_classifies_what_another_finds(workspace):
    color_models.finder(workspace)
    color_models.classifier(workspace, labels=["ruby", "jade", "lapis"])
    rgb = color_models.paint((128, 128), ("red", [8, 8, 40, 40]), ("blue", [64, 80, 96, 112]))
    cv2.imwrite("in.png", rgb[..., ::-1])
    picture = mxbase.read_image("in.png")
    np.testing.assert_array_equal(picture, rgb[..., ::-1])

    finder, classifier = mxbase.Model("finder", precision="fp32"), mxbase.Model("color", precision="fp32")
    objects = sorted(finder.run(picture).objects, key=lambda one: one.label)
    kinds = classifier.run_parts(picture, [one.box for one in objects])
    assert [kind.attributes.classes[classifier.name][0].label for kind in kinds] == ["lapis", "ruby"]
    assert classifier.labels == ["ruby", "jade", "lapis"]
    assert classifier.run_parts(picture, []) == []
    (scores,) = classifier.infer(classifier.preprocess(picture))
    classifier.infer(classifier.preprocess(picture[:64]))
    np.testing.assert_allclose(scores.ravel(), [0.5, 0, 0.5], atol=1e-3)


def test_a_real_detector_serves_several_threads(real_workspace, real_model, people_video):
    _, picture = cv2.VideoCapture(str(people_video)).read()
    model = mxbase.Model(real_model, classes=["person"], min_score=0.5)
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(model.run, [picture] * 3)
    assert {one.label for one in first.objects} == {"person"}
    assert others == [first, first]
