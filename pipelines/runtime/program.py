"""A per-pixel program, bound to one frame's values and ready to run on any part of that frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecfix import FixError, Int32, engines
from vecfix.graph import Graph
from vecfix.kernels import Call

_ANY_PIXEL = Int32(0)


@dataclass(frozen=True)
class Program:
    """Plain data, so it can go to another process. The graph's first two inputs are the pixel's column and row."""

    graph: Graph
    values: tuple[np.ndarray, ...]  # the rest of the graph's inputs
    size: tuple[int, int]

    @classmethod
    def of(cls, bind: Callable[..., Call], size: tuple[int, int], *args: Any) -> "Program":
        """From the `bind` of a kernel `f(x, y, *args)` that returns linear light, as a `Fix` or a `Vec3`."""
        call = bind(_ANY_PIXEL, _ANY_PIXEL, *args)
        return cls(call.graph, tuple(call.inputs[2:]), size)

    @property
    def channels(self) -> int:
        return len(self.graph.body.yields)

    def inputs(self, columns: range, rows: range) -> list[np.ndarray]:
        x, y = (np.arange(span.start, span.stop, span.step, dtype=np.int32) for span in (columns, rows))
        return [x, y[:, None], *self.values]

    def blank(self, columns: range, rows: range) -> np.ndarray:
        """Room for raw linear light, of shape (rows, columns) or (rows, columns, 3)."""
        return np.empty((len(rows), len(columns), *(self.channels,) * (self.channels > 1)), np.int32)

    def run(self, columns: range, rows: range, engine: str, out: np.ndarray | None = None) -> np.ndarray:
        """Returns `out`, filled, which may be this rectangle of a whole frame."""
        for name, span, side in zip(("columns", "rows"), (columns, rows), self.size, strict=True):
            if span and not (0 <= span[0] < side and 0 <= span[-1] < side):
                raise ValueError(f"{name} {span[0]} to {span[-1]} are not all inside a frame of {side} {name}")
        out = self.blank(columns, rows) if out is None else out
        if out.shape[:2] != (len(rows), len(columns)):
            raise ValueError(f"`out` must have {len(rows)} rows and {len(columns)} columns, not the shape {out.shape}")
        try:
            engines.run_into(self.graph, self.inputs(columns, rows), np.atleast_3d(out), engine)
        except FixError as error:
            x, y = columns[error.element[1]], rows[error.element[0]]
            raise FixError(error.reason, error.source, (y, x), f"pixel ({x}, {y})") from None
        return out
