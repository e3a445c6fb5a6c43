"""A filter is a row of passes. Each is a graph that reads planes at a pixel and its neighbours, and gives one more."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.runtime.program import Plane
from vecfix import Fix, FixError, Int32, Table, Vec3, add, clamp, engines, gather, kernels, mul, sub, tree
from vecfix.graph import Graph
from vecfix.value import Value

REACH = 64  # A neighbour is at most this many pixels away along each axis.
_BAND_PIXELS = 1 << 22  # A larger frame is filtered in bands, since a table's size is limited.
_SHARED_PIXELS = 1 << 14  # Threads take bands of this size.
_TRACED = {
    "light": Vec3(0),
    "alpha": Fix(0),
    "depth": Fix(0),
    "normal": Vec3(0),
    "object": Int32(0),
    "albedo": Vec3(0),
    "material": Int32(0),
}


def split(traced: NDArray[np.int32], planes: Sequence[Plane]) -> dict[str, Value]:
    """Returns views of a program's output by name: the plane `light`, and then the others."""
    channels = np.atleast_3d(traced)
    types = {"light": Fix} | {each.name: each.type for each in planes}
    return {
        name: types[name].adopt(channels[..., span.start] if len(span) == 1 else channels[..., span.start : span.stop])
        for name, span in _spans(channels, planes).items()
    }


def _spans(channels: NDArray[np.int32], planes: Sequence[Plane]) -> dict[str, range]:
    widths = [plane.channels for plane in planes]
    ends = list(accumulate(widths, initial=channels.shape[2] - sum(widths)))
    return dict(zip(["light", *(each.name for each in planes)], map(range, [0, *ends], ends), strict=False))


@dataclass(frozen=True)
class Planes:
    """One pixel of a traced frame, inside a pass. Each plane is an attribute, as in `planes.at(1, 0).depth`."""

    RESERVED: ClassVar = {*_TRACED, "at"}  # No pass can have one of these names.

    _read: Callable[[str, Any, Any], Any]
    _right: Any = 0
    _down: Any = 0

    def at(self, right: int | Int32, down: int | Int32) -> "Planes":
        """Returns a neighbour. Past the frame's edge, that is the nearest pixel. An `Int32` is clamped to the reach."""
        if not (isinstance(right, int | np.integer | Int32) and isinstance(down, int | np.integer | Int32)):
            raise TypeError("a neighbour is a whole number of pixels away; give each as an int or an Int32")
        right, down = self._right + right, self._down + down
        if any(not isinstance(each, Int32) and abs(each) > REACH for each in (right, down)):
            raise ValueError(f"a neighbour is at most {REACH} pixels away along each axis, not ({right}, {down})")
        right, down = (clamp(each, -REACH, REACH) if isinstance(each, Int32) else int(each) for each in (right, down))
        return replace(self, _right=right, _down=down)

    def __getattr__(self, name: str) -> Any:
        return self._read(name, self._right, self._down)


class Pass(NamedTuple):
    """The graph's inputs are the pixel, the frame's size, the band's rows, every plane, the arguments and `values`."""

    name: str  # of the plane that it gives
    graph: Graph
    values: tuple[np.ndarray, ...]
    reads: frozenset[str]


@dataclass(frozen=True, eq=False)
class Filter:
    """It is traced once for frames of any size and any set of planes, and can be pickled."""

    passes: tuple[Pass, ...]
    widths: Mapping[str, int]  # These are the planes that it can be given, and their channels.

    @property
    def reads(self) -> frozenset[str]:
        """Returns the renderer's planes that it needs, besides the light."""
        return frozenset(name for each in self.passes for name in each.reads & self.widths.keys() - {"light"})

    @classmethod
    def of(
        cls,
        functions: Mapping[str, Callable[..., Any]],
        arguments: Any,
        trace: Callable[..., kernels.Call] = lambda name, body, *stand_ins: kernels.trace(body, *stand_ins),
        planes: Mapping[str, Any] = _TRACED,
    ) -> "Filter":
        """Traces each `function((x, y), (width, height), planes, arguments)`. Later ones read its result by its name.

        The values in `arguments` are stand-ins for those given to `run`, and so are those in `planes`.
        """
        made: dict[str, Table[Any]] = {}

        def pass_of(name: str) -> Pass:
            reads: set[str] = set()

            def body(place: Any, size: Any, rows: Any, traced: dict[str, Any], tables: Any, given: Any) -> Any:
                def read(plane: str, right: Any, down: Any) -> Any:
                    if plane not in traced and plane not in tables:
                        raise AttributeError(f"there is no plane {plane!r}, only {', '.join(traced | tables)}")
                    reads.add(plane)
                    x, y = clamp(_plus(place[0], right), 0, size[0] - 1), clamp(_plus(place[1], down), *rows)
                    index = _plus(_times(sub(y, rows[0], overflow="wrap"), size[0]), x)
                    if plane in tables:
                        return tables[plane][index]
                    stride, channels = traced[plane]
                    return gather(channels, _times(index, stride))

                result = kernels.as_values(functions[name](place, size, Planes(read), given))
                values = tree.values_in(result)
                made[name] = Table.packed(np.zeros((1, len(values)), np.int32), result)
                return values

            pair, cells = (Int32(0), Int32(0)), np.zeros(1, np.int32)
            traced = tree.map_leaves(lambda each: each.adopt(cells), dict(planes))
            stand_ins = pair, pair, pair, {key: (Int32(0), each) for key, each in traced.items()}, dict(made), arguments
            call = trace(name, body, *stand_ins)
            return Pass(name, call.graph, tuple(call.inputs[len(tree.values_in(stand_ins)) :]), frozenset(reads))

        return cls(tuple(map(pass_of, functions)), {name: len(tree.values_in(each)) for name, each in planes.items()})

    def run(
        self,
        traced: NDArray[np.int32],
        planes: Sequence[Plane],
        engine: str,
        arguments: Sequence[np.ndarray] = (),
        threads: Executor | None = None,
    ) -> NDArray[np.int32]:
        """Returns the last pass's raw values, of shape (height, width, channels), for a program's whole output."""
        traced, made = np.ascontiguousarray(np.atleast_3d(traced)), dict[str, NDArray[np.int32]]()
        (height, width, stride), spans = traced.shape, _spans(traced, planes)
        step, x = max((_SHARED_PIXELS if threads else _BAND_PIXELS) // width, 1), np.arange(width, dtype=np.int32)

        def run_band(each: Pass, top: int) -> None:
            y = np.arange(top, min(top + step, height), dtype=np.int32)[:, None]
            first, last = max(top - REACH, 0), min(top + step + REACH, height) - 1
            cells, *tables = (array[first : last + 1].reshape(-1) for array in (traced, *list(made.values())[:-1]))
            inputs = [x, y, *map(_scalar, (width, height, first, last))]
            for name, count in self.widths.items():
                # Grey light is read as three equal channels. A plane that was not traced is never read.
                channels = (list(spans.get(name, [0])) * 3)[:count]
                inputs += [_scalar(stride), *(cells[channel:] for channel in channels)]
            inputs += [*tables, *arguments, *each.values]
            try:
                engines.run_into(each.graph, inputs, made[each.name][top : top + step], engine)
            except FixError as error:
                row, column = top + error.element[0], error.element[1]
                raise FixError(error.reason, error.source, (row, column), f"pixel ({column}, {row})") from None

        for number, each in enumerate(self.passes):
            wanted = {name for later in self.passes[number:] for name in later.reads}
            made = {name: plane if name in wanted else traced[:0] for name, plane in made.items()}  # This frees memory.
            made[each.name] = np.empty((height, width, len(each.graph.body.yields)), np.int32)
            list((threads.map if threads else map)(partial(run_band, each), range(0, height, step)))
        return made[self.passes[-1].name]


def _plus(a: Int32, b: Any) -> Int32:
    return add(a, b, overflow="wrap")


def _times(a: Int32, b: Int32) -> Int32:
    return mul(a, b, overflow="wrap")


def _scalar(number: int) -> NDArray[np.int32]:
    return np.array(number, np.int32)
