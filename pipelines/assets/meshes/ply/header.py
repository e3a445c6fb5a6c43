"""A PLY header: the tables that the file holds, and the types of their columns."""

import codecs
import re
from typing import NamedTuple

from pipelines.assets.meshes.polygons import MeshError

_TYPES = {
    name: code
    for code, names in {
        "i1": "char int8",
        "u1": "uchar uint8",
        "i2": "short int16",
        "u2": "ushort uint16",
        "i4": "int int32",
        "u4": "uint uint32",
        "i8": "int64",
        "u8": "uint64",
        "f2": "half float16",
        "f4": "float float32",
        "f8": "double float64",
    }.items()
    for name in names.split()
}
_BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
# Where lines end in CR alone, a following LF is the first byte of the data.
_END = re.compile(rb"(?i)\r[ \t]*end_header[ \t]*\r|\n[ \t]*end_header[ \t]*(?:\r*\n|\r|\Z)")


class Property(NamedTuple):
    name: str
    type: str  # as numpy names it
    length_type: str | None = None  # of a list


class Element(NamedTuple):
    name: str
    rows: int
    properties: list[Property]


class Header(NamedTuple):
    byte_order: str | None  # None for text
    elements: list[Element]
    size: int  # in bytes
    lines: int


def read_header(content: bytes) -> Header:
    """A line that starts with no keyword is a comment, as some programs sign their files without one."""
    if not content[:100].removeprefix(codecs.BOM_UTF8).lstrip().lower().startswith(b"ply"):
        raise MeshError("not PLY in UTF-8 or binary: it does not begin with ply")
    if not (end := _END.search(content)):
        raise MeshError("cut short: its header has no end_header")
    lines, form = content[: end.end()].splitlines(), None
    elements: list[Element] = []
    for number, line in enumerate(lines, 1):
        match words := line.decode(errors="surrogateescape").lower().split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                form = name
            case ["element", name, rows] if re.fullmatch("[0-9]{1,18}", rows):
                elements.append(Element(name, int(rows), []))
            case ["property", "list", length, item, name] if elements and length in _TYPES and item in _TYPES:
                elements[-1].properties.append(Property(name, _TYPES[item], _TYPES[length]))
            case ["property", item, *name_words] if elements and item in _TYPES and name_words:
                elements[-1].properties.append(Property(" ".join(name_words), _TYPES[item]))
            case ["property", *_] if elements:
                raise _unexpected(number, words, "a type and a name, such as property float x")
            case ["element", *_]:
                raise _unexpected(number, words, "a name and a count, such as element vertex 8")
    if form is None:
        raise MeshError(
            f"its header should have a line such as format ascii 1.0, with one of {', '.join(_BYTE_ORDERS)}"
        )
    return Header(_BYTE_ORDERS[form], elements, end.end(), len(lines))


def _unexpected(line: int, words: list[str], wanted: str) -> MeshError:
    return MeshError(f"line {line}: {' '.join(words)[:60]!r} should have {wanted}")
