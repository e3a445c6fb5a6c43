"""A plain list of up to 31 solids, which all lanes test in step. It can be culled for a whole family of rays."""

from collections.abc import Callable
from dataclasses import dataclass

from pipelines.geometry.rays import Hit, Ray
from vecfix import Int32, Mask, branch, for_each, minimum, sub, where

ALL = Int32(-1)


@dataclass(frozen=True)
class Linear:
    first: Int32
    stop: Int32
    candidates: Int32 | None = None  # a bit for each solid that culling has left

    def cull(self, may_be_hit: Callable[[Int32], Mask]) -> Int32:
        """Returns the candidates that pass a test."""

        def note(index: Int32, bits: Int32) -> Int32:
            return bits | where(may_be_hit(index), self._bit(index), 0)

        return for_each(self.stop, note, Int32(0), start=self.first)

    def search(self, ray: Ray, skip: Int32, best: Hit, intersect: Callable[[Int32, Hit], Hit], any_hit: bool) -> Hit:
        def test(index: Int32, best: Hit) -> Hit:
            return branch(self._bit(index) & self.candidates != 0, lambda: intersect(index, best), best)

        if self.candidates is None:
            return for_each(self.stop, intersect, best, start=self.first)
        return branch(self.candidates != 0, lambda: for_each(self.stop, test, best, start=self.first), best)

    def _bit(self, index: Int32) -> Int32:
        return 1 << minimum(sub(index, self.first, overflow="wrap") & 31, 30)
