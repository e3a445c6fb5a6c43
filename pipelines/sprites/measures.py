"""How far a stage's poses reach in every view, and whether it is a tile. Lengths are in the file's units."""

import math
from typing import NamedTuple

import numpy as np

from pipelines.errors import PipelineError
from pipelines.limits import MAX_COORDINATE, MAX_SIDE
from pipelines.scene import RaytraceScene
from pipelines.scene.staging.framing import Subject
from pipelines.scene.tables.camera import MAX_REACH
from pipelines.sprites.stage import Stage
from pipelines.sprites.views import Cell

_EXACT_DIRECTIONS = 16  # A `Subject` is exact for this many at once.
_SLACK = 1e-4  # of a length, for what float32 has rounded
_LEAST_CORNER = 0.96  # A tile reaches this share of the way to each corner of its square.
_THICKEST_TILE = 0.26  # of its side
_MOST_REACH = 2 * MAX_COORDINATE
_TILT = 2**-7
# Patterns start at a cell's corner. These many pixels keep them in step from model to model, and from tile to tile.
_PERIOD, _TILE_PERIOD = 2, 8


class Square(NamedTuple):
    """This is the footprint of a model that fills one, as seen from above."""

    center: tuple[float, float]  # x and z
    side: float
    top: float | None  # If it is a tile, this is the height of its ground.


class Measures(NamedTuple):
    reach: tuple[float, ...]  # from the origin, shadow included: left, up, right, down and towards the camera
    longest: float  # the greatest width or height in any one picture, without the shadow
    ground: float  # the height at which the shadow falls
    square: Square | None
    unit: float  # as a length in the stage's scene

    @classmethod
    def of(cls, stage: Stage) -> "Measures":
        """Raises `PipelineError` if nothing is drawn."""
        views, rest = stage.views, Subject(stage.rest())
        square = _square_of(rest, stage) if rest else None
        ground = min(-_support(rest, np.array([[0, -1, 0]]))[0] / stage.unit, 0) if rest else 0
        ground = ground if not square or square.top is None else square.top
        axes = np.array([views.axes(direction) for direction in range(views.directions)])
        ways = axes[:, [0, 1, 0, 1, 2]] * np.array([-1, 1, 1, -1, -1])[:, None]
        offsets = np.zeros(ways.shape[:2])
        if views.shadow:
            # A point p casts its shadow at p - light × (p.y - ground) / light.y, which is linear in p.
            light = np.array([stage.sunlight(direction) for direction in range(views.directions)])[:, None]
            slopes = sum(ways[..., axis] * light[..., axis] for axis in range(3)) / light[..., 1]
            ways = np.concatenate([ways, ways - slopes[..., None] * np.array([0, 1, 0])])
            offsets = np.concatenate([offsets, slopes * ground])
        reach, longest = np.zeros(5), 0.0
        for pose in (stage.pose(clip, frame) for clip in stage.clips for frame in range(clip.frames)):
            if subject := _subject_of(pose):
                found = _support(subject, ways.reshape(-1, 3)).reshape(-1, 5) / stage.unit + offsets
                own = found[: views.directions]
                reach, longest = np.maximum(reach, found.max(0)), max(longest, (own[:, :2] + own[:, 2:4]).max())
        if not reach.max() * stage.unit <= _MOST_REACH:
            raise PipelineError(f"a pose or its shadow reaches {reach.max():.6g} from the origin, which is too far")
        if not longest:
            raise PipelineError("it draws nothing")
        return cls(tuple(reach.tolist()), float(longest), float(ground), square, stage.unit)

    @property
    def is_tile(self) -> bool:
        return self.square is not None and self.square.top is not None

    def cell(self, scale: float, margin: int) -> Cell:
        """Returns the cell that holds the origin and every picture, with `margin` pixels to spare on each side."""
        left, top, right, bottom = (math.ceil(each * scale - 0.01) + margin for each in self.reach[:4])
        period = _TILE_PERIOD if self.is_tile else _PERIOD
        left, top = left + -left % period, top + -top % period
        size = left + right + right % 2, top + bottom + bottom % 2
        if max(size) > MAX_SIDE:
            raise PipelineError(
                "its cell would be {:,}x{:,} with the origin in it, past the limit of {:,} pixels a side; "
                "use a smaller --scale".format(*size, MAX_SIDE)
            )
        if max(size) / scale * self.unit > 2 * MAX_REACH - 2 * _MOST_REACH:
            raise PipelineError(f"it is far smaller than a pixel, at {scale:.3g} pixels a unit; use a larger --scale")
        return Cell(size, (left, top), scale, self.reach[4] + self.longest / 8)


def _subject_of(pose: RaytraceScene) -> Subject:
    with np.errstate(all="ignore"):
        return Subject(pose)


def _support(subject: Subject, ways: np.ndarray) -> np.ndarray:
    starts = range(0, len(ways), _EXACT_DIRECTIONS)
    return np.concatenate([subject.support(ways[start : start + _EXACT_DIRECTIONS].astype(float)) for start in starts])


def _square_of(rest: Subject, stage: Stage) -> Square | None:
    def support(ways: np.ndarray) -> np.ndarray:
        return _support(rest, ways) / stage.unit

    high, low = support(np.eye(3)), -support(-np.eye(3))
    (side, _, depth), (x, _, z) = (high - low).tolist(), ((high + low) / 2).tolist()
    corners = np.array([[1, 0, 1], [1, 0, -1], [-1, 0, 1], [-1, 0, -1]])
    reaches = support(corners)
    fills = (reaches - corners[:, 0] * x - corners[:, 2] * z).min() >= _LEAST_CORNER * side > 0
    if stage.views.join is False or not fills or abs(side - depth) > _SLACK * side:
        return None
    # A direction that is tilted up a little finds the highest point at its corner.
    heights = (support(corners + np.array([0, _TILT, 0])) - reaches) / _TILT
    heights = heights if stage.views.join else heights[heights - low[1] <= _THICKEST_TILE * side]
    return Square((x, z), side, float(heights.max()) if len(heights) else None)
