"""Runs a graph on an engine, and turns a flagged element into the same error on all of them."""

from collections.abc import Sequence

import numpy as np

from vecfix import reference
from vecfix.graph import Graph
from vecfix.job import Job, Shape
from vecfix.splicing import inlined, portable

ENGINES = ("fused", "limbs")


def run(graph: Graph, inputs: Sequence[np.ndarray], engine: str = "fused") -> list[np.ndarray]:
    """Returns the graph's raw results, each in the shape to which its int32 inputs broadcast."""
    shape = _shape_of(graph, inputs)
    job = Job.of(graph, inputs, shape)
    results = [np.empty((job.rows, job.columns), np.int32) for _ in graph.result_types]
    _execute(graph, inputs, shape, job, results, engine)
    return [result.reshape(shape) for result in results]


def run_into(graph: Graph, inputs: Sequence[np.ndarray], out: np.ndarray, engine: str = "fused") -> None:
    """Write to an int32 array of shape (rows, columns, results), which may be a rectangle of a larger one."""
    shape, depth = out.shape[:2], len(graph.result_types)
    is_laid_out = out.shape[2:] == (depth,) and out.flags.aligned and out[:1].flags.c_contiguous
    if out.dtype != np.int32 or not is_laid_out or not out.flags.writeable:
        raise ValueError(f"`out` must be writable int32 with {depth} values an element, and no gaps within a row")
    if np.broadcast_shapes(_shape_of(graph, inputs), shape) != shape:
        raise ValueError(f"the inputs do not broadcast to {shape}")
    _execute(graph, inputs, shape, Job.of(graph, inputs, shape), [out], engine)


def is_compiled(graph: Graph, inputs: Sequence[np.ndarray]) -> bool:
    """Returns whether `run_into` would compile nothing for inputs of these shapes, as its code is linked or cached."""
    from vecfix.fused import engine

    return engine.is_compiled(graph, Job.of(graph, inputs, _shape_of(graph, inputs)), 1)


def compile_ahead(graph: Graph, inputs: Sequence[np.ndarray]) -> None:
    """Readies `run_into` for inputs of these shapes. Meanwhile, other threads may run, load and compile kernels."""
    from vecfix.fused import engine

    engine.prepare(graph, Job.of(graph, inputs, _shape_of(graph, inputs)), 1)


def _shape_of(graph: Graph, inputs: Sequence[np.ndarray]) -> Shape:
    return np.broadcast_shapes(*{inputs[slot].shape for slot in graph.lane_slots})


def _execute(
    graph: Graph, inputs: Sequence[np.ndarray], shape: Shape, job: Job, outputs: list[np.ndarray], engine: str
) -> None:
    if engine not in ENGINES:
        raise ValueError(f"unknown engine {engine!r}; choose {' or '.join(ENGINES)}")
    if 0 in shape:
        return
    # An engine loads on first use, as LLVM takes longer to import than all the rest.
    if engine == "fused":
        from vecfix.fused.engine import execute
    else:
        from vecfix.limbs.engine import execute
    candidates = execute(graph if engine == "fused" else inlined(graph), job, outputs)
    if candidates:
        broadcast = [np.broadcast_to(each, shape) if slot in job.lanes else each for slot, each in enumerate(inputs)]
        for candidate in candidates:
            reference.replay(portable(graph), broadcast, tuple(map(int, np.unravel_index(candidate, shape))))
        raise RuntimeError(f"the {engine} engine flagged a fault that is not there; please report this")
