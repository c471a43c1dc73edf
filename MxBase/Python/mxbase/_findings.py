"""What models find. All positions are in the pixels of the upright source picture."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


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


@dataclass(slots=True, kw_only=True)
class Findings:
    """What a model found in one picture, or in one part of it."""

    objects: list[Object]
    attributes: Attributes


# A row is a tuple of the fields in the order above, as Rows.cpp makes and reads it.


def attributes_from(row: Any) -> Attributes:
    if row is None:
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
    box, score, class_id, label, stage, number, track, predicted, with_, owner, speed, points, attributes, inner = row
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
    )


def findings_from(row: Any) -> Findings:
    return Findings(objects=objects_from(row[0]), attributes=attributes_from(row[1]))
