"""A bounding volume hierarchy over many solids."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipelines.geometry.rays import Hit, Ray
from vecfix import Int32
from vecfix.search import bvh
from vecfix.search.walk import PADDING, BoxTest, Trees


@dataclass(frozen=True)
class Bvh:
    tree: Trees

    @classmethod
    def of(cls, boxes: np.ndarray, first: int) -> "Bvh":
        built = bvh.Bvh.of(boxes + np.repeat([-PADDING, PADDING], 3))
        return cls(Trees.of(built.naming_items(first), built.links))

    @classmethod
    def empty(cls) -> "Bvh":
        return cls(Trees.of(*np.empty((2, 0, 8), np.int32)))

    def search(self, ray: Ray, skip: Int32, best: Hit, intersect: Callable[[Int32, Hit], Hit], any_hit: bool) -> Hit:
        test = BoxTest.of(ray.origin, ray.direction)
        return self.tree.walk(
            Int32(0),
            ray.direction,
            meets=lambda box, best: test.meets(box, best.distance),
            visit=lambda primitive, _, best: intersect(primitive, best),
            is_done=lambda best: best.found & any_hit,
            state=best,
            visits_a_turn=4,
        )
