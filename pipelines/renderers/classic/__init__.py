"""The `classic` renderer: bit for bit, the pictures of Alex Quach's ray tracer for the Hack computer."""

from dataclasses import dataclass

import numpy as np

from pipelines.renderers.classic.faults import cause
from pipelines.renderers.classic.pixel import build_tables, trace_pixel
from pipelines.runtime.program import Program
from pipelines.scene.tables import classic as model
from vecfix import Fix, FixError, tree
from vecfix.errors import Source


@dataclass(frozen=True)
class _ClassicProgram(Program):
    """Makes each fault name the object or light that caused it."""

    def run(self, columns: range, rows: range, engine: str, out: np.ndarray | None = None) -> np.ndarray:
        try:
            return super().run(columns, rows, engine, out)
        except FixError as error:
            empty = build_tables(model.ClassicScene(renderer="classic"))
            pairs = zip(tree.values_in(empty), self.values[2:], strict=False)  # after the width and height
            tables = tree.with_values(empty, (kind.adopt(raw) for kind, raw in pairs))
            y, x = error.element
            raise FixError(cause(x, y, self.size, tables), Source("classic", ()), error.element, error.place) from error


def program(scene: model.ClassicScene, planes: tuple[str, ...] = ()) -> Program:
    tables = scene.memo.get("tables", (scene.objects, scene.lights), lambda: build_tables(scene))
    return _ClassicProgram.of(trace_pixel.bind, scene.size, *map(Fix, scene.size), tables, planes)
