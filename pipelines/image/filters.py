"""A filter is a kernel that reads a traced frame's planes at each pixel and at its neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.runtime.program import Plane
from vecfix import Fix, Int32, Table, Vec3, add, clamp, kernel, mul
from vecfix.value import Value

_REACH = 64  # A neighbour is at most this many pixels away along each axis.
_BAND_PIXELS = 1 << 22  # A larger frame is filtered in bands, since a table's size is limited.


def split(traced: NDArray[np.int32], planes: Sequence[Plane]) -> dict[str, Value]:
    """Returns views of a program's output by name: the plane `light`, and then the others."""
    channels, widths = np.atleast_3d(traced), [plane.channels for plane in planes]
    starts = list(accumulate(widths, initial=channels.shape[2] - sum(widths)))[:-1]
    light, *raws = (part[..., 0] if part.shape[2] == 1 else part for part in np.split(channels, starts, axis=2))
    return {"light": Fix.adopt(light)} | {
        each.name: each.type.adopt(raw) for each, raw in zip(planes, raws, strict=True)
    }


@dataclass(frozen=True)
class Pixel:
    """One pixel of a traced frame, inside a kernel. Each plane is an attribute, as in `pixel.at(1, 0).depth`."""

    _read: Callable[[int, int], dict[str, Any]]
    _right: int = 0
    _down: int = 0

    def at(self, right: int, down: int) -> "Pixel":
        """Returns a neighbour. Past the frame's edge, that is the nearest pixel."""
        right, down = self._right + right, self._down + down
        if max(abs(right), abs(down)) > _REACH:
            raise ValueError(f"a neighbour is at most {_REACH} pixels away along each axis, not ({right}, {down})")
        return replace(self, _right=right, _down=down)

    def __getattr__(self, name: str) -> Any:
        if name not in (planes := self._read(self._right, self._down)):
            raise AttributeError(f"there is no plane {name!r}, only {', '.join(planes)}")
        return planes[name]


def filtered(
    function: Callable[..., Value], traced: NDArray[np.int32], planes: Sequence[Plane], *args: Any, engine: str
) -> NDArray[np.int32]:
    """Runs `function(pixel, *args)` as a kernel over a program's output, and returns its raw value for each pixel."""
    height, width = traced.shape[:2]
    row = {name: Vec3(0) if each.raw.ndim == 3 else each.adopt(0) for name, each in split(traced, planes).items()}
    step, bands = max(_BAND_PIXELS // width, 1), []
    for top in range(0, height, step):
        first = max(top - _REACH, 0)
        near = np.atleast_3d(traced[first : top + step + _REACH])
        table = Table.packed(near.reshape(-1, near.shape[2]), row)
        x, y = np.arange(width), np.arange(top, min(top + step, height))[:, None] - first
        bands.append(_filter(function, table, x, y, Int32(width), Int32(len(near)), args, engine=engine).raw)
    return np.concatenate(bands) if len(bands) > 1 else bands[0]


@kernel
def _filter(
    function: Callable[..., Value], table: Table[Any], x: Int32, y: Int32, width: Int32, height: Int32, args: Any
) -> Value:
    def read(right: int, down: int) -> dict[str, Any]:
        start = mul(clamp(y + down, 0, height - 1), width, overflow="wrap")
        return table[add(start, clamp(x + right, 0, width - 1), overflow="wrap")]

    return function(Pixel(read), *args)
