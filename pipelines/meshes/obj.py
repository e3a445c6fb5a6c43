"""Wavefront OBJ.

Not left to trimesh, which counts negative indices from the end of the file, and cuts concave faces into fans.
"""

import io
from array import array
from collections.abc import Iterator

import numpy as np

from pipelines.meshes.polygons import MeshError, Polygons, check_count


def read_obj(content: bytes) -> Polygons:
    vertices, normals = array("d"), array("d", [0, 0, 0])  # normal 0 stands for none
    corners, corner_normals, sizes, lines = array("i"), array("i"), array("i"), array("i")
    for number, line, (keyword, *words) in _statements(content):
        try:
            if keyword in ("v", "vn"):
                x, y, z = map(float, words[:3])
                (vertices if keyword == "v" else normals).extend((x, y, z))
            elif keyword == "f":
                if not line.endswith("\n") and (len(words) < 3 or words[0].count("/") != words[-1].count("/")):
                    raise MeshError(f"line {number}: the file is cut short within a face")
                for word in words:
                    vertex, _, rest = word.partition("/")
                    index, normal = int(vertex), int(rest.partition("/")[2] or 0)
                    corners.append(index - 1 if index >= 0 else len(vertices) // 3 + index)
                    corner_normals.append(normal if normal >= 0 else len(normals) // 3 + normal)
                sizes.append(len(words))
                lines.append(number)
                check_count(len(sizes))
            elif keyword == "surf":
                raise MeshError(f"line {number}: free-form surfaces are not supported; export them as polygons")
            elif not (keyword.isascii() and keyword.isidentifier()):
                raise MeshError(f"line {number}: {line.strip()[:60]!r} is not an OBJ statement")
        except (ValueError, OverflowError):
            wanted = "vertex numbers" if keyword == "f" else "three numbers, such as -1.5"
            raise MeshError(f"line {number}: {keyword} should have {wanted}, not {' '.join(words)[:60]!r}") from None
    points, directions = np.reshape(vertices, (-1, 3)), np.reshape(normals, (-1, 3)).astype(np.float32)
    indices, chosen = np.asarray(corners), np.asarray(corner_normals)
    if (strays := np.flatnonzero((indices < 0) | (indices >= len(points)))).size:
        number = lines[np.searchsorted(np.cumsum(sizes), strays[0], "right")]
        raise MeshError(f"line {number}: the face uses a vertex that is not among the {len(points)}, counted from 1")
    chosen = np.where((chosen > 0) & (chosen < len(directions)), chosen, 0)
    return Polygons(points, indices, np.asarray(sizes), directions[chosen] if chosen.any() else None)


def _statements(content: bytes) -> Iterator[tuple[int, str, list[str]]]:
    """Names and comments may be in any encoding, as they are not used."""
    held = ""
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace"), 1):
        if "\0" in line:
            raise MeshError(f"line {number}: not UTF-8 text; save it as UTF-8")
        text = line.partition("#")[0].rstrip().lower()
        if text.endswith("\\") and (held or text.split()[0] in ("v", "vn", "vt", "f", "l", "p", "g")):
            held += text[:-1] + " "
        elif words := (held + text).split():
            held = ""
            yield number, line, words
    if held:
        raise MeshError("the file is cut short: its last line ends in a backslash")
