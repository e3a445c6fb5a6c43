"""The graph that takes one frame's state to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecfix import engines, tree
from vecfix.graph import Graph

State = tuple[int, ...]  # raw values, in the order of `tree.values_in`

MAX_KEY = (1 << 15) - 1  # the Hack keyboard's register holds a code from 0 to this


@dataclass(frozen=True)
class Update:
    """Holds a graph from the state, the key's code and `values` to the next state. It can be pickled."""

    graph: Graph
    values: tuple[np.ndarray, ...]
    initial: State  # frame 0's

    def __call__(self, state: State, key: int, engine: str = "fused") -> State:
        """Returns the next frame's state. Raises `FixError`."""
        return tuple(map(int, engines.run(self.graph, [*as_inputs([*state, key]), *self.values], engine)))


def state_of(nest: Any) -> State:
    return tuple(int(value.raw) for value in tree.values_in(nest))


def with_state(nest: Any, state: State) -> Any:
    """Returns a nest of the same types that holds this state."""
    return tree.with_values(nest, (value.adopt(raw) for value, raw in zip(tree.values_in(nest), state, strict=True)))


def as_inputs(raws: Sequence[int]) -> list[np.ndarray]:
    return [np.array(raw, np.int32) for raw in raws]
