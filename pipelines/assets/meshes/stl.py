"""STL, binary or text. Its normals are only those of the facets, so they are not used."""

import itertools
import re
from array import array

import numpy as np

from pipelines.assets.meshes import text
from pipelines.assets.meshes.polygons import MeshError, Polygons, check_count
from pipelines.world.vectors import across, lengths

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_UNCOUNTED = 0, 0xFFFFFFFF  # left by programs that write to a pipe
_LONGEST_FACET = 1 << 20  # characters
_TEXT = re.compile(rb"(?i)outer\s+loop\s+vertex")
# Words are separated by any white space, so a facet may be on one line.
_NAME = re.compile(r"solid(?:(?!facet\s+normal).)*")
_VERTEX = re.compile(r"vertex\s+(\S+)\s+(\S+)\s+(\S+)\s+(?=vertex|end)")
_FACET_END = re.compile(r"end\s*facet")


def read_stl(content: bytes) -> Polygons:
    """A binary header may begin with "solid" too. Text in the place of its count would promise gigabytes."""
    count = int.from_bytes(content[_HEADER - 4 : _HEADER], "little")
    length = _HEADER + count * _FACET.itemsize
    if _TEXT.search(content[:1024]):  # its name may be padded with zero bytes
        return _text(content)
    if len(content) >= (_HEADER if count in _UNCOUNTED else length):
        return _binary(content, 0 if count in _UNCOUNTED else count)
    if b"\0" in content:
        raise MeshError(
            f"cut short or damaged, or text that is not UTF-8: as binary STL its header promises {length:,} bytes, "
            f"but it has {len(content):,}"
        )
    return _text(content)


def _binary(content: bytes, count: int) -> Polygons:
    """What follows the counted facets is padding, unless it is more facets."""
    check_count(count)
    room, spare = divmod(len(content) - _HEADER, _FACET.itemsize)
    facets = np.frombuffer(content, _FACET, room, _HEADER)
    if _are_facets(facets[count : count + 100]):
        if spare and content[-spare:].strip(text.PADDING):
            raise MeshError(f"cut short or damaged: its header counts {count:,} facets, but it has {room:,} and a part")
        check_count(count := room)
    vertices = facets["corners"][:count].reshape(-1, 3)
    return Polygons(vertices, np.arange(3 * count, dtype=np.int32), np.full(count, 3))


def _are_facets(records: np.ndarray) -> bool:
    """Tells whether most have an area, and a normal that is zero or a unit vector."""
    length = lengths(records["normal"].astype(np.float64))
    has_area = lengths(across(records["corners"].astype(np.float64))) > 0
    is_used = records["corners"].any((1, 2))
    return bool(2 * (has_area & ((length == 0) | (np.abs(length - 1) < 0.01))).sum() > is_used.sum())


def _text(content: bytes) -> Polygons:
    parts, sizes, rest, line = [np.empty(0)], array("i"), "", 1
    for _, block in text.blocks(content):
        *facets, rest = _FACET_END.split(rest + _NAME.sub("solid", "".join(block).lower()))
        check_count(len(sizes) + len(facets))
        counts = [facet.count("vertex") for facet in facets]
        whole = "end".join([*facets, ""])
        words = list(itertools.chain.from_iterable(_VERTEX.findall(whole)))
        try:
            parts.append(text.numbers(words))
        except ValueError:
            raise _fault(facets, line) from None
        if len(words) != 3 * sum(counts) or min(counts, default=3) < 3 or whole.count("outer") > len(facets):
            raise _fault(facets, line)
        sizes.extend(counts)
        line += whole.count("\n")
        if len(rest) > _LONGEST_FACET:
            raise MeshError(f"line {line}: not STL, as no endfacet follows")
    if "vertex" in rest or not re.search(r"end\s*solid", rest):
        raise MeshError("cut short, or not STL: it does not end with endfacet and endsolid")
    vertices = np.concatenate(parts).reshape(-1, 3)
    return Polygons(vertices, np.arange(len(vertices), dtype=np.int32), np.asarray(sizes))


def _fault(facets: list[str], line: int) -> MeshError:
    """Describes the first faulty one among facets that start on `line`."""
    for facet in facets:
        start, *vertices = facet.split("vertex")
        line += start.count("\n")
        if len(vertices) < 3 or facet.count("outer") > 1:
            return MeshError(f"line {line}: the facet has {len(vertices)} vertices, but should have three")
        for vertex in vertices:
            words = vertex.partition("end")[0].split()
            if len(words) != 3 or not text.are_numbers(words):
                return text.misread(line, "vertex should have three numbers, such as -1.5", words)
            line += vertex.count("\n")
    return MeshError(f"before line {line}: a vertex should have three numbers, with spaces between")
