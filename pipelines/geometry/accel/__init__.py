"""Accelerators, which spare a ray the tests against primitives that it cannot hit. All find the same hit."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from pipelines.geometry.accel.bvh import Bvh
from pipelines.geometry.accel.linear import Linear
from pipelines.geometry.accel.shortlist import Shortlist
from pipelines.geometry.rays import Hit, Ray
from vecfix import Int32, branch, count

# The numbers of primitives for which each is the quickest.
_LINEAR = range(25)
_SHORTLIST = range(4, 125)  # for incoherent rays only


class Accelerator(Protocol):
    def search(self, ray: Ray, skip: Int32, best: Hit, intersect: Callable[[Int32, Hit], Hit], any_hit: bool) -> Hit:
        """Offers `intersect` each primitive that may lie before `best`; with `any_hit`, it may stop at the first hit.

        The ray is known to miss primitive `skip`.
        """


class Either(NamedTuple):
    """The general kernel has both, and searches the list if the tree is empty."""

    linear: Linear
    bvh: Bvh

    @classmethod
    def of(cls, built: Accelerator, boxes: Callable[[], np.ndarray], first: int) -> "Either":
        if isinstance(built, Shortlist):
            built = build(boxes(), first, is_incoherent=False)
        if isinstance(built, Linear):
            return cls(built, Bvh.empty())
        assert isinstance(built, Bvh)
        return cls(Linear(Int32(first), Int32(first)), built)

    def search(self, ray: Ray, skip: Int32, best: Hit, intersect: Callable[[Int32, Hit], Hit], any_hit: bool) -> Hit:
        in_list, in_tree = (partial(each.search, ray, skip, best, intersect, any_hit) for each in self)
        return branch(count(self.bvh.tree.nodes) == 0, in_list, in_tree)


def build(boxes: np.ndarray, first: int, is_incoherent: bool) -> Accelerator:
    """The raw boxes, of shape (n, 6) with lows then highs, lie around the solids numbered from `first`."""
    if is_incoherent and len(boxes) in _SHORTLIST:
        return Shortlist.of(boxes, Int32(first))
    if len(boxes) in _LINEAR:
        return Linear(Int32(first), Int32(first + len(boxes)))
    return Bvh.of(boxes, first)
