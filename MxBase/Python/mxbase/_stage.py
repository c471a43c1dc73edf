"""Stages that are Python functions or classes."""

import inspect
import math
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Concatenate, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mxbase import _native
from mxbase._errors import InvalidArgumentError
from mxbase._findings import attributes_row, object_rows
from mxbase._picture import Picture, native_picture
from mxbase._result import Result
from mxbase._values import Value, native_params

_KEY_TYPES: dict[object, str] = {bool: "flag", int: "int", float: "number", str: "text"}
_METHODS = ("process", "on_start", "on_gap", "on_track_end", "on_timer", "on_end")


class Frame(Result):
    """A result in the making. A stage may change or replace its `objects` and `attributes`, until it returns."""

    def __init__(self, call: _native.StageCall, *, writes: bool) -> None:
        super().__init__(call.frame())
        self._call = call
        self._new_picture: _native.Picture | None = None
        self._new_events: list[tuple[str, dict[str, Any]]] = []
        self._text: list[str] | None = [] if writes else None

    @property
    def tensors(self) -> list[NDArray[Any]]:
        """A model's input or, once it has run, its outputs. They are read-only."""
        return self._call.tensors()

    @property
    def to_picture(self) -> NDArray[np.float64]:
        """`to_picture @ (x, y, 1)` is where a point of the source lies in `picture`."""
        return np.reshape(self._call.to_picture(), (2, 3))

    @property
    def to_tensor(self) -> NDArray[np.float64]:
        """The same for a model's input."""
        return np.reshape(self._call.to_tensor(), (2, 3))

    def write(self, text: str) -> None:
        """Adds to the source's file, of a stage that has an `output`."""
        if self._text is None:
            raise InvalidArgumentError("to write, a stage needs a path, as in Stage(function, output='{source}.csv')")
        self._text.append(text)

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
            "".join(self._text or []),
        )


StageFunction: TypeAlias = Callable[Concatenate[Frame, ...], None] | type


@dataclass(frozen=True)
class Stage:
    """A function or a class, with what it declares. The keyword-only arguments of either are the stage's keys.

    A class is made once for each source. Its method `process(frame)` gets the frames. It may also have `on_start`,
    `on_gap`, `on_timer` and `on_end`, which take a frame too, and `on_track_end(frame, track)`.
    """

    function: StageFunction
    _: KW_ONLY
    events: Sequence[str] = ()
    labels: Sequence[str] = ()
    """Other stages may name these labels, and those events."""
    needs_tracks: bool = False
    timer: float = 0
    """The seconds of a source's time between the calls of `on_timer`."""
    output: str = ""
    """The default `path` of the files that `Frame.write` adds to."""

    def __post_init__(self) -> None:
        if isinstance(self.events, str) or isinstance(self.labels, str):
            raise InvalidArgumentError("a stage's events and labels are lists of texts, not one text")
        lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
        methods = _METHODS if inspect.isclass(self.function) else ()
        bodies = [self.function, *(getattr(self.function, name, None) for name in methods)]
        if methods and not hasattr(self.function, "process"):
            raise InvalidArgumentError(f"the class '{self.function.__name__}' needs a method process(self, frame)")
        if not 0 <= self.timer < math.inf or bool(self.timer) != bool(methods and hasattr(self.function, "on_timer")):
            raise InvalidArgumentError(
                "a class with 'on_timer' needs the seconds of its 'timer', and the other way round"
            )
        if any(is_lazy(body) for is_lazy in lazy for body in bodies):
            raise InvalidArgumentError("a stage's function must not be async or a generator: its body would never run")


class StageType:
    """One function or class of one pipeline."""

    def __init__(self, name: str, stage: Stage | StageFunction) -> None:
        stage = stage if isinstance(stage, Stage) else Stage(stage)
        self.name = name
        self.closed = False
        self._stage = stage
        self._instances: dict[tuple[str, str], object] = {}
        is_class = inspect.isclass(stage.function)
        parameters = list(inspect.signature(stage.function).parameters.values())
        keys = [key for key in parameters[0 if is_class else 1 :] if key.kind is key.KEYWORD_ONLY]
        self._types = {key.name: _key_type(name, key, stage.function) for key in keys}
        rows = [(key.name, *self._types[key.name], key.default is key.empty) for key in keys]
        self.native = _native.Stage(
            name, rows, list(stage.events), list(stage.labels), is_class, stage.needs_tracks, stage.timer, stage.output
        )

    def close(self) -> None:
        """Frames that wait for the function fail, and so do all later ones."""
        self.closed = True
        self.native.close()

    def serve(self, seconds: float) -> None:
        """Calls the function if a frame comes within that time."""
        call = self.native.next_call(seconds)
        if call is None:
            return
        frame = Frame(call, writes=bool(self._stage.output))
        try:
            self._dispatch(call, frame)
            frame._finish()
        except BaseException as error:
            error.add_note(f"in the stage '{self.name}', at frame {frame.frame} of '{frame.source}'")
            raise

    def _dispatch(self, call: _native.StageCall, frame: Frame) -> None:
        function: Callable[..., object] = self._stage.function
        if not inspect.isclass(function):
            function(frame, **self._keys(call))
            return
        stage, method, track = call.subject()
        if method == "on_start":
            self._instances[stage, frame.source] = function(**self._keys(call))
        instance = (self._instances.pop if method == "on_end" else self._instances.__getitem__)((stage, frame.source))
        if hook := getattr(instance, method, None):
            hook(frame, *([track] if method == "on_track_end" else []))

    def _keys(self, call: _native.StageCall) -> dict[str, Any]:
        return {key: _typed(value, self._types[key][0]) for key, value in call.keys().items() if key in self._types}


def _typed(value: Any, type_: str) -> Any:
    if isinstance(value, dict):
        return {name: _typed(item, type_) for name, item in value.items()}
    return [int(item) for item in value] if type_ == "ints" else float(value) if type_ == "number" else value


def _key_type(stage: str, key: inspect.Parameter, function: StageFunction) -> tuple[str, bool]:
    """Gives the type, and whether the key holds a map of such values."""
    hint = type(key.default) if key.annotation is key.empty else key.annotation
    if isinstance(hint, str):
        # The other annotations may name what exists only for a type checker.
        body = inspect.getattr_static(function, "__init__") if inspect.isclass(function) else function
        lone = types.SimpleNamespace(__annotations__={key.name: hint})
        hint = typing.get_type_hints(lone, getattr(inspect.unwrap(body), "__globals__", vars(typing)))[key.name]
    if typing.get_origin(hint) in (types.UnionType, typing.Union) and typing.get_args(hint)[1:] == (types.NoneType,):
        hint = typing.get_args(hint)[0]
    by_name = typing.get_origin(hint) in (dict, Mapping) and typing.get_args(hint)[:1] == (str,)
    if by_name:
        hint = typing.get_args(hint)[1]
    if hint in _KEY_TYPES:
        return _KEY_TYPES[hint], by_name
    if typing.get_origin(hint) in (list, Sequence) and typing.get_args(hint) in ((int,), (float,), (str,)):
        return _KEY_TYPES[typing.get_args(hint)[0]] + "s", by_name
    raise InvalidArgumentError(
        f"annotate the key '{key.name}' of the stage '{stage}' as bool, int, float, str, list[int], list[float] "
        "or list[str], or as a dict from str to one of those"
    )
