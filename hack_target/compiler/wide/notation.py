"""Reads the notation of `routines/*.asm`, which is Hack assembly with a few aids, and spells it out as plain assembly.

- A line may hold several instructions, with spaces between them.
- `(name)` starts a routine, which never falls into the next. `.label` is short for `name.label`.
- `@` takes sums and products of numbers and of the names in `tables.ADDRESSES`.
- `.macro NAME x y` to `.end` defines a macro. In it, `{x}` is an argument and `%label` is new at each use.
"""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import NamedTuple

from hack_target.compiler.wide.tables import ADDRESSES

_MACRO = re.compile(r"^\.macro (\w+)(.*)\n((?s:.*?))^\.end\n", re.MULTILINE)
_PARAGRAPH_OF_ROUTINE = re.compile(r"^(?://.*\n)*\((\w+)\)$", re.MULTILINE)


class _Macro(NamedTuple):
    parameters: list[str]
    body: str


@functools.cache
def _files() -> list[str]:
    folder = resources.files("hack_target.compiler.wide") / "routines"
    return [file.read_text(encoding="utf-8") for file in folder.iterdir() if file.name.endswith(".asm")]


@functools.cache
def _macros() -> dict[str, _Macro]:
    return {name: _Macro(names.split(), body) for text in _files() for name, names, body in _MACRO.findall(text)}


@functools.cache
def written_routines() -> dict[str, list[str]]:
    """Returns the source lines of each routine in the files, from the comment above its label."""
    routines = {}
    for text in (_MACRO.sub("", text) for text in _files()):
        starts = list(_PARAGRAPH_OF_ROUTINE.finditer(text))
        for start, following in itertools.zip_longest(starts, starts[1:]):
            body = text[start.end() : following.start() if following else None]
            indented = [line for line in body.splitlines() if not line.startswith("//")]  # the rest described macros
            routines[start[1]] = [*start[0].splitlines(), *indented]
    return routines


def spell_out(source: Iterable[str], routine: str, *, comments: bool = True) -> list[str]:
    """Returns plain assembly, with one instruction, label or comment a line."""
    lines = []
    for piece in _pieces(source, itertools.count()):
        if piece.startswith("//"):
            lines += [piece] * comments
        elif piece[0] in "@(" and piece[1] == ".":
            lines.append(piece[0] + routine + piece[1:])
        elif piece[0] == "@" and (value := _value(piece[1:])) is not None and not piece[1:].isdigit():
            lines.append(f"@{value}  // {piece[1:]}" if comments else f"@{value}")
        else:
            lines.append(piece)
    return lines


def _pieces(source: Iterable[str], uses: Iterator[int]) -> Iterator[str]:
    for line in source:
        code, slashes, comment = line.partition("//")
        if slashes:
            yield slashes + comment
        first, *arguments = words = code.split() or [""]
        if macro := _macros().get(first):
            body = re.sub(r"%(\w+)", rf".\1_{next(uses)}", macro.body)
            yield from _pieces(body.format_map(dict(zip(macro.parameters, arguments, strict=True))).splitlines(), uses)
        elif first:
            yield from words


def _value(expression: str) -> int | None:
    """Returns the number that an expression stands for, or None for a label."""
    terms = [term.split("*") for term in expression.replace("-", "+-1*").split("+")]
    if not all(factor in ADDRESSES or re.fullmatch(r"-?\d+|0x\w+", factor) for term in terms for factor in term):
        return None
    return sum(math.prod(ADDRESSES.get(factor) or int(factor, 0) for factor in term) for term in terms)
