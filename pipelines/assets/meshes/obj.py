"""Wavefront OBJ."""

from array import array
from collections.abc import Iterator

import numpy as np

from pipelines.assets.meshes import text
from pipelines.assets.meshes.polygons import MeshError, Polygons, check_count

# After other keywords, a backslash at the end of a line is more likely part of a Windows path.
_CONTINUED = "v", "vn", "vt", "vp", "f", "fo", "l", "p", "g", "curv", "curv2", "parm", "surf", "trim", "hole"


def read_obj(content: bytes) -> Polygons:
    vertices, normals = array("d"), array("d", [0, 0, 0])  # normal 0 stands for none
    corners, corner_normals, sizes, lines = array("i"), array("i"), array("i"), array("i")
    for number, line, (keyword, *words) in _statements(content):
        try:
            if keyword == "v":
                vertices.extend(_triple(words))
            elif keyword == "vn":
                try:
                    normals.extend(_triple(words))
                except ValueError:  # it is computed instead
                    normals.extend((0, 0, 0))
            elif keyword in ("f", "fo"):
                if not line.endswith("\n") and (len(words) < 3 or words[0].count("/") != words[-1].count("/")):
                    raise MeshError(f"line {number}: the file is cut short within a face")
                for word in words:
                    vertex, _, rest = word.partition("/")
                    try:
                        index, normal = int(vertex), int(rest.partition("/")[2] or 0)
                    except ValueError:
                        index, normal = _whole(vertex), _whole(rest.partition("/")[2] or "0")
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
            wanted = "three numbers, such as -1.5" if keyword == "v" else "vertex numbers"
            raise text.misread(number, f"{keyword} should have {wanted}", words) from None
    points, directions = np.reshape(vertices, (-1, 3)), np.reshape(normals, (-1, 3)).astype(np.float32)
    indices, chosen = np.asarray(corners), np.asarray(corner_normals)
    if (strays := np.flatnonzero((indices < 0) | (indices >= len(points)))).size:
        number = lines[np.searchsorted(np.cumsum(sizes), strays[0], "right")]
        raise MeshError(f"line {number}: the face uses a vertex that is not among the {len(points)}, counted from 1")
    chosen = np.where((chosen > 0) & (chosen < len(directions)), chosen, 0)
    return Polygons(points, indices, np.asarray(sizes), directions[chosen] if chosen.any() else None)


def _triple(words: list[str]) -> tuple[float, float, float]:
    """A weight or a colour may follow."""
    x, y, z = words[:3]
    try:
        return float(x), float(y), float(z)
    except ValueError:
        return text.number(x), text.number(y), text.number(z)


def _whole(word: str) -> int:
    """An index that was printed as a float, such as 3.0."""
    if not (value := float(word)).is_integer():
        raise ValueError(word)
    return int(value)


def _statements(content: bytes) -> Iterator[tuple[int, str, list[str]]]:
    """Each one's last line, with its number, and its words in lower case."""
    held: list[str] = []
    for number, line in enumerate(text.lines(content), 1):
        code = text.NOT_FINITE.sub("nan", line).partition("#")[0] if "#" in line else line
        if not (words := code.lower().split()):
            if held:
                yield number, line, held
                held = []
        elif words[-1][-1] == "\\" and (held or words[0] in _CONTINUED):
            held += code.lower().rstrip()[:-1].split()
        elif held:
            yield number, line, held + words
            held = []
        else:
            yield number, line, words
    if held:
        raise MeshError("the file is cut short: its last line ends in a backslash")
