"""A million Q16.16 products and quotients on one thread: a checked kernel against apytypes and plain numpy int64.

Each starts from its own arrays and makes a new one. Neither peer checks for overflow, and each rounds as is quickest
for it, so a result may be one step from ours.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import Figure, MissingPeer, Row, best_seconds, unless_missing
from vecfix import Fix, kernel

ELEMENTS = 1_000_000

Raw = NDArray[np.int64]


class _Case(NamedTuple):
    name: str
    operate: Callable[[Any, Any], Any]
    in_int64: Callable[[Raw, Raw], Raw]


_CASES = (
    _Case("multiply", operator.mul, lambda a, b: a * b >> 16),
    _Case("divide", operator.truediv, lambda a, b: (a << 16) // b),
)


def figures() -> Iterator[Row]:
    random = np.random.default_rng(0)
    a, b = random.integers(1 << 12, 100 << 16, (2, ELEMENTS)) * random.choice([-1, 1], (2, ELEMENTS))
    for case in _CASES:
        checked = partial(kernel(case.operate), Fix.from_raw(a), Fix.from_raw(b))
        time, ours = best_seconds(checked), checked().raw
        yield Figure(f"checked {case.name} in a kernel, an element", time / ELEMENTS * 1e9, "ns")
        plain = partial(case.in_int64, a, b)
        yield _speedup("numpy int64", best_seconds(plain) / time, plain() - ours)
        yield from unless_missing(_against_apytypes(case, a, b, time, ours))


def _against_apytypes(case: _Case, a: Raw, b: Raw, time: float, ours: NDArray[np.int32]) -> Iterator[Figure]:
    try:
        import apytypes
    except ImportError as error:
        raise MissingPeer("needs apytypes: pip install apytypes") from error
    apytypes.reset_thread_pool(1)
    left, right = (apytypes.APyFixedArray.from_array(raw / 65536, int_bits=16, frac_bits=16) for raw in (a, b))

    def theirs() -> Any:
        return case.operate(left, right).cast(int_bits=16, frac_bits=16)

    apart = np.asarray(theirs().to_numpy()) * 65536 - ours
    yield _speedup("apytypes", best_seconds(theirs, 10) / time, apart, at_least=4)


def _speedup(peer: str, times: float, apart: NDArray[Any], at_least: float | None = None) -> Figure:
    detail = f"largest difference {np.abs(apart).max():.0f}/65536"
    return Figure(f"times faster than {peer}", times, "×", at_least=at_least, detail=detail)
