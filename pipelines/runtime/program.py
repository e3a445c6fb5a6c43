"""A program is a per-pixel graph that is bound to one frame's values, and can run on any part of that frame."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pipelines.runtime.finish import NO_FINISH, Finish
from vecfix import FixError, Int32, engines, tree
from vecfix.graph import Graph
from vecfix.kernels import Call
from vecfix.value import Value

ANY_PIXEL = Int32(0), Int32(0)


class Plane(NamedTuple):
    name: str
    type: type[Value]
    channels: int


@dataclass(frozen=True)
class Program:
    """The graph's first two inputs are the pixel's column and row, and `values` are the rest. It can be pickled."""

    graph: Graph
    values: tuple[np.ndarray, ...]
    size: tuple[int, int]
    planes: tuple[Plane, ...] = ()  # The graph yields these after the light's one or three channels.
    finish: Finish = NO_FINISH
    # These inputs hold the "state", "frame" and "time", for a caller that runs it frame after frame.
    slots: Mapping[str, range] = field(default_factory=dict)
    pixel_size: int = 1  # All pixels in a square of this side are alike. The squares start at the top left.
    kept: tuple[int, ...] | None = None  # These of the graph's results are the output, if not all.

    @classmethod
    def of(cls, bind: Callable[..., Call], size: tuple[int, int], *args: Any) -> "Program":
        """Makes a program from the `bind` of a kernel `f(x, y, *args)`.

        That returns linear light, as a `Fix` or a `Vec3`, or else a dict of planes by name with the light first.
        """
        return cls.of_call(bind(*ANY_PIXEL, *args), size)

    @classmethod
    def of_call(cls, call: Call, size: tuple[int, int]) -> "Program":
        named = list(call.results.items())[1:] if isinstance(call.results, dict) else []
        planes = (Plane(name, type(values[0]), len(values)) for name, each in named if (values := tree.values_in(each)))
        return cls(call.graph, tuple(call.inputs[2:]), size, tuple(planes))

    @property
    def channels(self) -> int:
        return len(self.kept or self.graph.result_types)

    def with_only(self, names: Collection[str], is_color: bool) -> "Program":
        """Returns a copy without the other planes. Unless `is_color`, it keeps one of the light's three channels."""
        owners = [plane.name for plane in self.planes for _ in range(plane.channels)]
        kept = *range(3 if is_color else 1), *(at for at, name in enumerate(owners, 3) if name in names)
        return replace(self, planes=tuple(plane for plane in self.planes if plane.name in names), kept=kept)

    @property
    def is_compiled(self) -> bool:
        return engines.is_compiled(self.graph, self.inputs(*map(range, self.size)))

    def compile(self) -> None:
        """Has `fused` compile it now, while other threads go on."""
        engines.compile_ahead(self.graph, self.inputs(*map(range, self.size)))

    def inputs(self, columns: range, rows: range) -> list[np.ndarray]:
        x, y = (np.arange(span.start, span.stop, span.step, dtype=np.int32) for span in (columns, rows))
        return [x, y[:, None], *self.values]

    def blank(self, columns: range, rows: range) -> np.ndarray:
        """Returns an uninitialised array of shape (rows, columns, channels). One channel gets no last axis."""
        return np.empty((len(rows), len(columns), *(self.channels,) * (self.channels > 1)), np.int32)

    def run(self, columns: range, rows: range, engine: str, out: np.ndarray | None = None) -> np.ndarray:
        """Fills and returns `out`, an array like `blank`'s, which may be a view of a whole frame."""
        for name, span, side in zip(("columns", "rows"), (columns, rows), self.size, strict=True):
            if span and not (0 <= span[0] < side and 0 <= span[-1] < side):
                raise ValueError(f"{name} {span[0]} to {span[-1]} are not all inside a frame of {side} {name}")
        out = self.blank(columns, rows) if out is None else out
        if out.shape[:2] != (len(rows), len(columns)):
            raise ValueError(f"`out` must have {len(rows)} rows and {len(columns)} columns, not the shape {out.shape}")
        if self.pixel_size > 1 and columns.step == rows.step == 1 and out.size > self.channels:
            return self._run_by_squares(columns, rows, engine, out)
        results = (
            np.empty((*out.shape[:2], len(self.graph.result_types)), np.int32) if self.kept else np.atleast_3d(out)
        )
        try:
            engines.run_into(self.graph, self.inputs(columns, rows), results, engine)
        except FixError as error:
            x, y = columns[error.element[1]], rows[error.element[0]]
            raise FixError(error.reason, error.source, (y, x), f"pixel ({x}, {y})") from None
        if self.kept:
            np.atleast_3d(out)[:] = results[..., self.kept]
        return out

    def _run_by_squares(self, columns: range, rows: range, engine: str, out: np.ndarray) -> np.ndarray:
        """Runs the first pixel of each square, and repeats it."""
        side = self.pixel_size
        across, down = (range(span.start - span.start % side, span.stop, side) for span in (columns, rows))
        x, y = ((np.arange(len(span)) + span.start % side) // side for span in (columns, rows))
        out[:] = self.run(across, down, engine)[:, x][y]
        return out
