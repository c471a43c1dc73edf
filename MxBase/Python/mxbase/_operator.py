"""Operators on NumPy arrays."""

from functools import lru_cache
from typing import Any

from numpy.typing import ArrayLike, NDArray

from mxbase import _native
from mxbase._errors import InvalidArgumentError
from mxbase._values import Value, native_array, native_params

_SHAPES_KEPT = 32


class Operator:
    """An operator with its attributes, as in `Operator("resize", width=640, height=360)`. Write `from` as `from_`.

    It is checked and prepared at the first call with each set of shapes. Thread-safe.
    """

    def __init__(self, name: str, /, **attributes: Value) -> None:
        params = native_params({key.removesuffix("_"): value for key, value in attributes.items()})
        self._name = name
        self._launcher = lru_cache(_SHAPES_KEPT)(lambda descs: _native.Launcher(name, params, descs))

    def __call__(self, *inputs: ArrayLike) -> NDArray[Any]:
        """Gives its one output."""
        outputs = self.run(*inputs)
        if len(outputs) != 1:
            raise InvalidArgumentError(f"{self._name} has {len(outputs)} outputs here; call run() to get them all")
        return outputs[0]

    def run(self, *inputs: ArrayLike) -> list[NDArray[Any]]:
        """Gives all its outputs."""
        arrays = [native_array(values) for values in inputs]
        return self._launcher(tuple((array.shape, array.dtype.name) for array in arrays)).launch(arrays)
