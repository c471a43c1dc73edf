"""Pictures, as NumPy arrays and how to read them."""

import os
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mxbase import _native
from mxbase._errors import InvalidArgumentError
from mxbase._operator import Operator
from mxbase._values import Path, native_array

Pixels: TypeAlias = NDArray[np.uint8]
PixelFormat: TypeAlias = Literal["gray", "rgb", "bgr", "i420", "i422", "i444", "nv12", "nv21", "yuyv", "uyvy"]


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    """Each plane is uint8[rows, columns, channels]. A pipeline's are read-only views that keep their memory alive."""

    planes: tuple[Pixels, ...] = field(repr=False)
    format: PixelFormat = "bgr"
    matrix: Literal["bt601", "bt709", "bt2020"] = "bt601"
    range: Literal["limited", "full"] = "limited"

    def to_bgr(self) -> Pixels:
        """A new uint8[height, width, 3], as OpenCV has it."""
        return self._converted("bgr")

    def to_rgb(self) -> Pixels:
        """A new uint8[height, width, 3], as Pillow has it."""
        return self._converted("rgb")

    def _converted(self, to: str) -> Pixels:
        return _converter(self.format, to, self.matrix, self.range)(*_planes_of(self))


def read_image(path: Path) -> Pixels:
    """A still image as upright BGR, whatever the file holds."""
    return _native.read_image(os.fspath(path))


def native_picture(picture: Picture | NDArray[Any]) -> _native.Picture:
    """A plain array is BGR or, with one channel, gray."""
    if not isinstance(picture, Picture):
        if not isinstance(picture, np.ndarray):
            raise TypeError(f"expected a NumPy array or a Picture, not {type(picture).__name__}")
        picture = Picture((picture,), "bgr" if picture.shape[2:] not in ((), (1,)) else "gray")
    return _native.Picture(_planes_of(picture), picture.format, picture.matrix, picture.range)


def picture_from(row: Any) -> Picture:
    planes, *description = row
    return Picture(tuple(planes), *description)


def _planes_of(picture: Picture) -> list[Pixels]:
    for plane in picture.planes:
        if plane.dtype != np.uint8 or plane.ndim not in (2, 3):
            raise InvalidArgumentError(
                f"a picture must be uint8[rows, columns, channels], not {plane.dtype}{list(plane.shape)}"
            )
    planes = [plane if plane.ndim == 3 else plane.reshape(*plane.shape, 1) for plane in picture.planes]
    return [native_array(plane if plane[:1].flags.c_contiguous else plane.copy()) for plane in planes]


@cache
def _converter(from_: str, to: str, matrix: str, range_: str) -> Operator:
    return Operator("convert_color", from_=from_, to=to, matrix=matrix, range=range_)
