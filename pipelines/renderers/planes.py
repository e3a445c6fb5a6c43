"""The planes of one pixel, inside a kernel."""

from collections.abc import Sequence
from typing import Any

from vecfix import Fix, Int32, Vec3
from vecfix.numbers import LARGEST

Planes = dict[str, Any]  # by name

MISSED: Planes = {"alpha": Fix(0), "depth": LARGEST, "normal": Vec3(0, 0, 0), "object": Int32(-1)}


def selected(planes: Planes, names: Sequence[str]) -> Planes:
    return {name: planes[name] for name in names}
