"""Models on NumPy arrays."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from mxbase import _native
from mxbase._findings import Findings, box_row, findings_from
from mxbase._picture import Picture, native_picture
from mxbase._values import Path, Value, native_array, native_params


class Model:
    """A model for use without a pipeline. Calls from several threads run side by side.

    `name` is a card's name, or the path of a card or of a model file; missing weights are downloaded. The options are
    engine, device, precision, min_score, classes, nms_iou, nms_across_classes and top_k.
    """

    def __init__(self, name: Path, /, **options: Value) -> None:
        self._native = _native.Model(os.fspath(name), native_params(options))

    @property
    def name(self) -> str:
        """The card's name, under which attributes are filed."""
        return self._native.name()

    @property
    def labels(self) -> list[str]:
        return self._native.labels()

    def run(self, picture: Picture | NDArray[Any]) -> Findings:
        """A plain array is BGR or gray."""
        return findings_from(self._native.run(native_picture(picture)))

    def run_parts(self, picture: Picture | NDArray[Any], boxes: Iterable[Sequence[float]]) -> list[Findings]:
        """One result for each box, in the picture's pixels. The parts run in batches."""
        corners = [box_row(box) for box in boxes]
        return [findings_from(row) for row in self._native.run_parts(native_picture(picture), corners)]

    def preprocess(self, picture: Picture | NDArray[Any]) -> NDArray[Any]:
        """The network's input, with no batch axis."""
        return self._native.preprocess(native_picture(picture))

    def infer(self, values: ArrayLike) -> list[NDArray[Any]]:
        """The network's outputs, for a decoder of your own."""
        return self._native.infer(native_array(values))
