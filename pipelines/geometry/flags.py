"""Flags say what a scene has. A special kernel has them built in, and the general kernel reads them as it runs.

The general kernel has the code of every feature, so it draws any scene, and the two must give the same bits. A feature
that changes no bit where it is unused needs no flag: its tables are then simply empty.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from vecfix import Mask, branch

T = TypeVar("T")

Flag: TypeAlias = bool | Mask


def flag(value: object, is_general: bool) -> Flag:
    return Mask(bool(value)) if is_general else bool(value)


def may(has: Flag) -> bool:
    """Returns whether the kernel needs code for the case that the flag is set."""
    return has is not False


def when(has: Flag, then: Callable[[], T], otherwise: Any) -> T:
    """Does what `branch` does, but traces only one side for a flag that is built in."""
    if not isinstance(has, bool):
        return branch(has, then, otherwise)
    return then() if has else otherwise() if callable(otherwise) else otherwise


def unless(has: Flag) -> Flag:
    return not has if isinstance(has, bool) else ~has
