"""STL, binary or text. Its normals are only those of the facets, so they are not used."""

import io
import re

import numpy as np
from trimesh.exchange import stl

from pipelines.meshes.polygons import MeshError, Polygons, check_count

_HEADER, _FACET = 84, 50
_TEXT_AT_ONCE = 1 << 22  # trimesh holds several copies


def read_stl(content: bytes) -> Polygons:
    count = int.from_bytes(content[_HEADER - 4 : _HEADER], "little")
    length = _HEADER + count * _FACET
    if len(content) == length:
        check_count(count)
        vertices = stl.load_stl_binary(io.BytesIO(content)).get("vertices", np.empty((0, 3)))
    elif b"\0" in content:
        raise MeshError(
            f"cut short or damaged, or text that is not UTF-8: as binary STL its header promises {length:,} bytes, "
            f"but it has {len(content):,}"
        )
    else:
        vertices = _text_vertices(content)
    return Polygons(vertices, np.arange(len(vertices), dtype=np.int32), np.full(len(vertices) // 3, 3))


def _text_vertices(content: bytes) -> np.ndarray:
    if b"endsolid" not in content[-4096:].lower().rpartition(b"endfacet")[2]:
        raise MeshError("cut short, or not STL: it does not end with endsolid")
    file, parts, line = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace"), [np.empty((0, 3))], 1
    facets = 0
    while lines := file.readlines(_TEXT_AT_ONCE):
        text = "".join(each for each in map(str.lower, lines) if "solid" not in each)
        facets += text.count("endfacet")
        check_count(facets)
        try:
            found = stl.load_stl_ascii(io.BytesIO(f"solid\n{text}\nendsolid".encode())).get("vertices", parts[0])
        except ValueError:
            found = parts[0]
        if len(found) != text.count("vertex"):
            raise MeshError(_bad_vertex(lines, line))
        parts.append(found)
        line += len(lines)
    if (corners := sum(map(len, parts))) != 3 * facets:
        raise MeshError(f"{facets} facets have {corners} vertices, but each should have three")
    return np.concatenate(parts)


def _bad_vertex(lines: list[str], first: int) -> str:
    for number, line in enumerate(map(str.lower, lines), first):
        if "vertex" in line and "solid" not in line and not re.fullmatch(r"\s*vertex(\s+[-+.\de]+){3}\s*", line):
            return f"line {number}: vertex should have three numbers, such as -1.5, not {line.strip()[:60]!r}"
    return "a vertex does not have three numbers"
