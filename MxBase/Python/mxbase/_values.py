"""Python's values in the forms that the native module takes."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbase._errors import InvalidArgumentError

Path: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = bool | float | Path | Sequence[float] | Sequence[str] | NDArray[Any]

_ELEMENT_TYPES = tuple(map(np.dtype, ("uint8", "int32", "int64", "float16", "float32")))


def plain(value: object) -> object:
    """Paths as text, and NumPy's numbers and arrays as Python's."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def native_params(values: Mapping[str, Value]) -> dict[str, Any]:
    return {name: _native_value(name, plain(value)) for name, value in values.items()}


def _native_value(name: str, value: object) -> object:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, list | tuple):
        items = [plain(item) for item in value]
        numbers = [float(item) for item in items if isinstance(item, int | float)]
        if len(numbers) == len(items):
            return numbers
        if all(isinstance(item, str) for item in items):
            return items
    raise InvalidArgumentError(
        f"'{name}' must be a flag, a number, a text, or a list of numbers or of texts, not {type(value).__name__}"
    )


def native_array(values: ArrayLike) -> NDArray[Any]:
    """Copies only what the library cannot read in place."""
    array = np.asarray(values)
    if array.dtype not in _ELEMENT_TYPES:
        raise InvalidArgumentError(f"an array must hold {', '.join(map(str, _ELEMENT_TYPES))}, not {array.dtype}")
    readable = array.flags.aligned and all(stride > 0 and stride % array.itemsize == 0 for stride in array.strides)
    return array if readable else array.copy()
