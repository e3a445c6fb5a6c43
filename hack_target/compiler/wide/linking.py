"""Gathers the arithmetic routines that a program uses, and the start-up code for the tables that they read."""

import functools
import re
from collections.abc import Iterable

from hack_target.compiler.wide.notation import spell_out, written_routines
from hack_target.compiler.wide.variants import variant

_BUILDERS = {
    "build_sparse_tables": re.compile("CARRIES|BYTES|QUARTERS"),  # LIMBS, read by a bare mask, leads to QUARTERS
    "build_quarters": re.compile("QUARTERS"),
    "build_shifted": re.compile("SHIFTED"),
}


def library(routines: Iterable[str]) -> dict[str, list[str]]:
    """Returns the lines of these routines and all that they use, by name. Nothing may fall into them.

    They use no assembler variables: every register is spelt as its address.
    """
    found: dict[str, list[str]] = {}
    wanted = set(routines)
    while wanted:
        name = wanted.pop()
        found[name] = list(_routine(name))
        wanted |= routines_used(found[name]).difference(found)
    return dict(sorted(found.items()))


def start_up(routines: Iterable[str], tables: Iterable[str] = ()) -> list[str]:
    """Returns lines that build these tables and those that the routines read. They run first, and fall through."""
    loads = [line for lines in library(routines).values() for line in lines if line.startswith("@")]
    read = " ".join([*loads, *tables])
    return [line for builder, names in _BUILDERS.items() if names.search(read) for line in _routine(builder)]


def routines_used(lines: Iterable[str]) -> set[str]:
    """Returns the routines whose labels these lines load."""
    return {match[1] for line in lines if (match := re.match(r"@([a-z]\w*)", line))} - {"fault"}


@functools.cache
def _routine(name: str) -> tuple[str, ...]:
    source = written_routines().get(name) or variant(name)
    if source is None:
        raise ValueError(f"there is no routine {name!r}")
    return tuple(spell_out(source, name))
