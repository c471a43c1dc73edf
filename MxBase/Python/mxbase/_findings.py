"""What models find. All positions are in the pixels of the upright source picture."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mxbase._errors import InvalidArgumentError


class Box(NamedTuple):
    """Corners on the pixel grid: a box around all of a 640x480 picture is 0, 0, 640, 480."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0


class Keypoint(NamedTuple):
    x: float
    y: float
    score: float = 1


class ClassScore(NamedTuple):
    class_id: int
    label: str
    score: float


class ReadText(NamedTuple):
    text: str
    score: float


@dataclass(slots=True, eq=False)
class Mask:
    """A grid of [rows, columns] that is stretched over `box`. A cell is 0 for nothing, or else a class id plus 1."""

    box: Box
    cells: NDArray[np.uint16]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mask) and self.box == other.box and np.array_equal(self.cells, other.cells)


@dataclass(slots=True, kw_only=True)
class Attributes:
    """What models say of a whole picture or of one object. The keys are the names of the stages that said it."""

    classes: dict[str, list[ClassScore]] = field(default_factory=dict)
    texts: dict[str, ReadText] = field(default_factory=dict)
    masks: dict[str, Mask] = field(default_factory=dict)
    embedding: list[float] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class Object:
    """Its fields are those of an object in the JSON results; `with_` is their `with`."""

    box: Box
    score: float = 1
    class_id: int = 0
    label: str = ""
    stage: str = ""
    number: int = 0
    track: int | None = None
    predicted: bool = False
    with_: list[str] = field(default_factory=list)
    owner: int | None = None
    speed: float | None = None
    keypoints: list[Keypoint] = field(default_factory=list)
    attributes: Attributes = field(default_factory=Attributes)
    objects: list["Object"] = field(default_factory=list)
    corners: list[tuple[float, float]] = field(default_factory=list)
    """Four, clockwise from its own top left, if it is turned."""


@dataclass(slots=True, kw_only=True)
class Findings:
    """What a model found in one picture, or in one part of it."""

    objects: list[Object]
    attributes: Attributes


# A row is a tuple of the fields in the order above, as Rows.cpp makes and reads it.


def attributes_from(row: Any) -> Attributes:
    if not row:
        return Attributes()
    classes, texts, masks, embedding = row
    return Attributes(
        classes={stage: [ClassScore(*one) for one in best] for stage, best in classes.items()},
        texts={stage: ReadText(*read) for stage, read in texts.items()},
        masks={
            stage: Mask(Box(*box), np.frombuffer(cells, np.uint16).reshape(height, width).copy())
            for stage, (box, width, height, cells) in masks.items()
        },
        embedding=embedding,
    )


def objects_from(rows: Any) -> list[Object]:
    return [_object_from(row) for row in rows]


def _object_from(row: Any) -> Object:
    box, score, class_id, label, stage, number, track, predicted, with_, owner, speed = row[:11]
    points, attributes, inner, corners = row[11:]
    return Object(
        box=Box(*box),
        score=score,
        class_id=class_id,
        label=label,
        stage=stage,
        number=number,
        track=track,
        predicted=predicted,
        with_=with_,
        owner=owner,
        speed=speed,
        keypoints=[Keypoint(*point) for point in points] if points else [],
        attributes=attributes_from(attributes),
        objects=objects_from(inner) if inner else [],
        corners=corners,
    )


def findings_from(row: Any) -> Findings:
    return Findings(objects=objects_from(row[0]), attributes=attributes_from(row[1]))


# These convert each value, so that a wrong one is reported here, with a traceback that shows its field.


def attributes_row(attributes: Attributes) -> tuple[object, ...]:
    if not (attributes.classes or attributes.texts or attributes.masks or len(attributes.embedding)):
        return ()
    return (
        {
            _text(stage): [(_whole(class_id), _text(label), float(score)) for class_id, label, score in best]
            for stage, best in attributes.classes.items()
        },
        {_text(stage): (_text(text), float(score)) for stage, (text, score) in attributes.texts.items()},
        {_text(stage): _mask_row(mask) for stage, mask in attributes.masks.items()},
        [float(value) for value in attributes.embedding],
    )


def object_rows(objects: Iterable[Object]) -> list[tuple[object, ...]]:
    return [
        (
            box_row(one.box),
            float(one.score),
            _whole(one.class_id),
            _text(one.label),
            _text(one.stage),
            _whole(one.number),
            None if one.track is None else _whole(one.track, 63),
            bool(one.predicted),
            [_text(label) for label in one.with_],
            None if one.owner is None else _whole(one.owner, 63),
            None if one.speed is None else float(one.speed),
            [Keypoint(*map(float, point)) for point in one.keypoints],
            attributes_row(one.attributes),
            object_rows(one.objects),
            _corners_row(one.corners),
        )
        for one in objects
    ]


def box_row(box: Iterable[float]) -> tuple[float, ...]:
    corners = tuple(map(float, box))
    if len(corners) != len(Box._fields):
        raise InvalidArgumentError(f"a box is x0, y0, x1, y1, not {len(corners)} numbers")
    return corners


def _corners_row(corners: list[tuple[float, float]]) -> list[tuple[float, float]]:
    if len(corners) not in (0, 4):
        raise InvalidArgumentError(f"a turned box has 4 corners, not {len(corners)}")
    return [(float(x), float(y)) for x, y in corners]


def _mask_row(mask: Mask) -> tuple[object, ...]:
    cells = np.asarray(mask.cells, np.uint16)
    if cells.ndim != 2:
        raise InvalidArgumentError(f"a mask's cells must be [rows, columns], not {list(cells.shape)}")
    return box_row(mask.box), cells.shape[1], cells.shape[0], cells.tobytes()


def _whole(value: int, bits: int = 31) -> int:
    if (number := operator.index(value)).bit_length() > bits:
        raise InvalidArgumentError(f"{number} does not fit in {bits + 1} bits")
    return number


def _text(value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a str, not {type(value).__name__}")
    return value
