"""The graph that takes one frame's state to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecfix import stepping, tree
from vecfix.graph import Graph

State = tuple[int | bytes, ...]  # raw values, in the order of `tree.values_in`. An array is its int32 cells, row by row

MAX_KEY = (1 << 15) - 1  # the Hack keyboard's register holds a code from 0 to this


@dataclass(frozen=True)
class Update:
    """Holds a graph from the state, the key's code and `values` to the next state. It can be pickled."""

    graph: Graph
    values: tuple[np.ndarray, ...]
    initial: State  # frame 0's

    def __call__(self, state: State, key: int, engine: str = "fused") -> State:
        """Returns the next frame's state. Raises `FixError`."""
        inputs = as_inputs([*state, key])
        results = stepping.run(self.graph, [*inputs, *self.values], engine)
        return tuple(_packed(np.broadcast_to(new, old.shape)) for old, new in zip(inputs, results, strict=False))


def state_of(nest: Any) -> State:
    return tuple(_packed(value.raw) for value in tree.values_in(nest))


def with_state(nest: Any, state: State) -> Any:
    """Returns a nest of the same types that holds this state."""
    return tree.with_values(nest, (value.adopt(raw) for value, raw in zip(tree.values_in(nest), state, strict=True)))


def as_inputs(raws: Sequence[int | bytes]) -> list[np.ndarray]:
    return [np.frombuffer(raw, np.int32) if isinstance(raw, bytes) else np.array(raw, np.int32) for raw in raws]


def cells_in(state: State) -> int:
    return sum(each.size for each in as_inputs(state))


def _packed(raw: np.ndarray) -> int | bytes:
    return raw.astype(np.int32, copy=False).tobytes() if raw.ndim else int(raw)
