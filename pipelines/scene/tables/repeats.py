"""Copies of an object along a line, on a grid, or around a circle."""

import itertools
import math
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, TypeAdapter, model_validator

from pipelines import exact
from pipelines.limits import MAX_SHAPES
from pipelines.scene.values import Direction, Number, Point, TomlTable, Vector, Whole
from pipelines.world.transform import IDENTITY, Transform, axes_of

_Count = Annotated[Whole, Field(ge=1, le=MAX_SHAPES)]
_Counts = tuple[_Count, _Count, _Count]


def _one_or_three(value: Any) -> Any:
    """A union would report one mistake for each of its forms."""
    return _adapter(isinstance(value, list | tuple)).validate_python(value)


@cache
def _adapter(is_grid: bool) -> TypeAdapter[Any]:
    return TypeAdapter(_Counts if is_grid else _Count)


class Repeat(TomlTable):
    """Copies of an object. The first stays where the object is."""

    related_keys = ("around",)

    count: Annotated[int | tuple[int, int, int], PlainValidator(_one_or_three, json_schema_input_type=_Count | _Counts)]
    """How many in all; or [x, y, z], for a grid of that many along each axis."""
    step: Vector = (0.0, 0.0, 0.0)
    """From each copy to the next. In a grid, the spacing along each axis."""
    around: Direction | None = None
    """The direction of an axis that the copies circle, anticlockwise as seen from its tip."""
    center: Point = (0.0, 0.0, 0.0)
    """A point on that axis."""
    angle: Number | None = None
    """Degrees from each copy to the next. Without it, they are spread evenly over a full turn."""

    @model_validator(mode="after")
    def _has_a_layout(self) -> Self:
        given = self.model_fields_set
        if self.around is None and given & {"center", "angle"}:
            raise ValueError("center and angle need an axis, as in around = [0, 1, 0]")
        if self.around is None and "step" not in given:
            raise ValueError("needs a step, as in step = [1, 0, 0], or an axis, as in around = [0, 1, 0]")
        if self.around and isinstance(self.count, tuple):
            raise ValueError("a grid cannot go around an axis; put it in a group, and repeat that")
        return self

    @property
    def total(self) -> int:
        return math.prod(self.count) if isinstance(self.count, tuple) else self.count

    def placements(self) -> Iterator[Transform]:
        if isinstance(self.count, tuple):
            for z, y, x in itertools.product(*map(range, reversed(self.count))):
                yield Transform(origin=(x * self.step[0], y * self.step[1], z * self.step[2]))
            return
        for number in range(self.count):
            axes = IDENTITY.axes
            if self.around:
                degrees = 360 * number / self.count if self.angle is None else self.angle * number
                axes = axes_of(exact.turned(axis, exact.unit(self.around), degrees) for axis in axes)
            drift = exact.moved(self.center, Transform(axes).vector(self.center), -1)
            yield Transform(axes, exact.moved(drift, self.step, number))
