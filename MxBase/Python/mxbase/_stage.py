"""Stages that are Python functions."""

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Concatenate, TypeAlias

from numpy.typing import NDArray

from mxbase import _native
from mxbase._errors import InvalidArgumentError
from mxbase._findings import attributes_row, object_rows
from mxbase._picture import Picture, native_picture
from mxbase._result import Result
from mxbase._values import Value, native_params

_KEY_TYPES: dict[object, str] = {bool: "flag", int: "int", float: "number", str: "text"}


class Frame(Result):
    """A result in the making. A stage may change or replace its `objects` and `attributes`, until it returns."""

    def __init__(self, call: _native.StageCall) -> None:
        super().__init__(call.frame())
        self._call = call
        self._new_picture: _native.Picture | None = None
        self._new_events: list[tuple[str, dict[str, Any]]] = []

    def add_event(self, type: str, /, **fields: Value) -> None:
        """Later stages and the result get it, with an `id` as any other."""
        self._new_events.append((type, native_params(fields)))

    def set_picture(self, picture: Picture | NDArray[Any]) -> None:
        """Later stages get a copy of it, made when the function returns. A plain array is BGR or gray."""
        native = native_picture(picture)
        first, old = picture.planes[0] if isinstance(picture, Picture) else picture, self.picture.planes[0]
        if first.shape[:2] != old.shape[:2]:
            raise InvalidArgumentError(
                f"the picture must stay {old.shape[1]}x{old.shape[0]}, not {first.shape[1]}x{first.shape[0]}"
            )
        self._new_picture = native

    def _finish(self) -> None:
        # What the function has not looked at needs no way back.
        seen = vars(self)
        self._call.finish(
            object_rows(self.objects) if "objects" in seen else None,
            attributes_row(self.attributes) if "attributes" in seen else None,
            self._new_picture,
            self._new_events,
        )


StageFunction: TypeAlias = Callable[Concatenate[Frame, ...], None]


@dataclass(frozen=True)
class Stage:
    """A function with the types of event that it raises and the labels that it gives, for other stages to name."""

    function: StageFunction
    _: KW_ONLY
    events: Sequence[str] = ()
    labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.events, str) or isinstance(self.labels, str):
            raise InvalidArgumentError("a stage's events and labels are lists of texts, not one text")
        lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
        if any(is_lazy(self.function) for is_lazy in lazy):
            raise InvalidArgumentError("a stage's function must not be async or a generator: its body would never run")


class StageType:
    """One function of one pipeline."""

    def __init__(self, name: str, stage: Stage | StageFunction) -> None:
        stage = stage if isinstance(stage, Stage) else Stage(stage)
        self.name = name
        self.closed = False
        self._function = stage.function
        parameters = list(inspect.signature(stage.function).parameters.values())
        keys = [
            (key.name, _key_type(name, key, stage.function), key.default is key.empty)
            for key in parameters[1:]
            if key.kind is key.KEYWORD_ONLY
        ]
        self._whole = {key for key, type_, _ in keys if type_ == "ints"}
        self._fractional = {key for key, type_, _ in keys if type_ == "number"}
        self.native = _native.Stage(name, keys, list(stage.events), list(stage.labels))

    def close(self) -> None:
        """Frames that wait for the function fail, and so do all later ones."""
        self.closed = True
        self.native.close()

    def serve(self, seconds: float) -> None:
        """Calls the function if a frame comes within that time."""
        call = self.native.next_call(seconds)
        if call is None:
            return
        keys = call.keys()
        keys |= {key: [int(item) for item in keys[key]] for key in self._whole & keys.keys()}
        keys |= {key: float(keys[key]) for key in self._fractional & keys.keys()}
        frame = Frame(call)
        try:
            self._function(frame, **keys)
            frame._finish()
        except BaseException as error:
            error.add_note(f"in the stage '{self.name}', at frame {frame.frame} of '{frame.source}'")
            raise


def _key_type(stage: str, key: inspect.Parameter, function: StageFunction) -> str:
    hint = type(key.default) if key.annotation is key.empty else key.annotation
    if isinstance(hint, str):
        # The other annotations may name what exists only for a type checker.
        lone = types.SimpleNamespace(__annotations__={key.name: hint})
        hint = typing.get_type_hints(lone, getattr(inspect.unwrap(function), "__globals__", vars(typing)))[key.name]
    if typing.get_origin(hint) in (types.UnionType, typing.Union) and typing.get_args(hint)[1:] == (types.NoneType,):
        hint = typing.get_args(hint)[0]
    if hint in _KEY_TYPES:
        return _KEY_TYPES[hint]
    if typing.get_origin(hint) in (list, Sequence) and typing.get_args(hint) in ((int,), (float,), (str,)):
        return _KEY_TYPES[typing.get_args(hint)[0]] + "s"
    raise InvalidArgumentError(
        f"annotate the key '{key.name}' of the stage '{stage}' as bool, int, float, str, list[int], list[float] "
        "or list[str]"
    )
