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

    def run(self, columns: range, rows: range, engine: str) -> np.ndarray:
        """Raw linear light, of shape (rows, columns) or (rows, columns, 3)."""
        try:
            planes = engines.run(self.graph, self.inputs(columns, rows), engine)
        except FixError as error:
            row, column = (0, 0, *error.element)[-2:]  # a program that ignores an axis faults all along it
            x, y = columns[column], rows[row]
            raise FixError(error.reason, error.source, (y, x), f"pixel ({x}, {y})") from None
        planes = [np.broadcast_to(plane, (len(rows), len(columns))) for plane in planes]
        return planes[0] if self.channels == 1 else np.stack(planes, axis=-1)
