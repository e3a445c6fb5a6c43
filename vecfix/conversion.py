"""Converts Python and numpy numbers to raw 32-bit values, and refuses any that would change by more than rounding."""

from typing import Any

import numpy as np

from vecfix.errors import FixError, current_source
from vecfix.primitives import MAX, MIN, ONE
from vecfix.tracing import is_saturating

DOES_NOT_FIT = "does not fit in Q16.16, which holds -32768 to 32767.99998"


def fixed(values: Any, *, keep_nonzero: bool = False) -> np.ndarray:
    """Returns the raw values of the nearest steps of Q16.16, ties to even."""
    if type(values) in (int, float) and abs(values) < 32767 and (values == 0 or abs(values) * ONE >= 1):
        return np.array(round(values * ONE), np.int32)  # the common case, without numpy's overheads
    given = reals(values)
    bounded = given.clip(MIN, MAX) if given.dtype.kind == "O" else given  # a Python integer can outgrow a float
    with np.errstate(over="ignore"):
        raw = np.rint(np.asarray(bounded, np.float64) * ONE)
    raw = raw.clip(MIN, MAX) if is_saturating() else raw
    refuse(~((raw >= MIN) & (raw <= MAX)), given, DOES_NOT_FIT)
    if keep_nonzero:
        refuse((raw == 0) & (given != 0), given, "would become zero in Q16.16, whose step is 1/65536")
    return raw.astype(np.int32)


def reals(values: Any) -> np.ndarray:
    given = np.asarray(values)
    if given.dtype.kind not in "biufO" or (given.dtype.kind == "O" and not all(map(_is_real, given.flat))):
        raise TypeError(f"a Fix is made from real numbers, not {values!r:.60}")
    return given


def are_whole(values: Any) -> bool:
    """Returns whether the numbers have a whole type, which 2.0 has not."""
    given = np.asarray(values)
    return all(map(_is_whole, given.flat)) if given.dtype.kind == "O" else given.dtype.kind in "biu"


def whole(values: Any) -> np.ndarray:
    if type(values) is int and MIN <= values <= MAX:
        return np.array(values, np.int32)
    given = np.asarray(values)
    if given.size and not are_whole(given):
        raise TypeError(f"expected whole numbers, not {values!r:.60}")
    refuse((given < MIN) | (given > MAX), given, "does not fit in 32 bits")
    return given.astype(np.int32)


def _is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer)


def _is_real(value: object) -> bool:
    return hasattr(value, "__float__")


def refuse(bad: Any, given: np.ndarray, reason: str) -> None:
    if np.any(bad):
        element = tuple(map(int, np.unravel_index(np.argmax(bad), given.shape)))
        raise FixError(f"{given[element]} {reason}", current_source(), element)
