"""Wavefront OBJ."""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from pipelines.assets.meshes import mtl, text
from pipelines.assets.meshes.hierarchy import Hierarchy
from pipelines.assets.meshes.materials import from_srgb
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.polygons import MeshError, Polygons, check_count
from pipelines.assets.meshes.sources import Sources
from pipelines.assets.meshes.tangents import with_tangents
from pipelines.assets.meshes.tidying import surface_of
from pipelines.world.materials import Material

# After other keywords, a backslash at the end of a line is more likely part of a Windows path.
_CONTINUED = "v", "vn", "vt", "vp", "f", "fo", "l", "p", "g", "curv", "curv2", "parm", "surf", "trim", "hole"
_LIBRARY = re.compile(rb"(?i)mtllib[ \t]+([^\r\n\0]+)")
_NO_MATERIAL = None, "", "(null)", "None"


class _Groups:
    """This holds the object, group and material that each run of faces is under."""

    def __init__(self) -> None:
        self.nodes = {("", ""): 0}  # by object and group
        self.parents = [-1]
        self.runs: list[tuple[int, int, str | None]] = [(0, 0, None)]  # the first face, the node and the material
        self._object = ""

    def start(self, keyword: str, name: str, face: int) -> None:
        _, node, material = self.runs[-1]
        if keyword == "usemtl":
            material = name
        else:
            self._object = name if keyword == "o" else self._object
            node = self._node("", 0)
            node = self._node(name, node) if keyword == "g" else node
        self.runs.append((face, node, material))

    def hierarchy(self) -> Hierarchy:
        return Hierarchy.unmoved([group or name for name, group in self.nodes], self.parents)

    def at_corners(self, values: list[int], sizes: np.ndarray) -> np.ndarray:
        """Spreads a value for each run over its corners."""
        counts = np.diff([*(face for face, _, _ in self.runs), len(sizes)])
        return np.repeat(np.repeat(np.array(values, np.int32), counts), sizes)

    def _node(self, group: str, parent: int) -> int:
        if (self._object, group) not in self.nodes:
            self.nodes[self._object, group] = len(self.parents)
            self.parents.append(parent)
        return self.nodes[self._object, group]


def read_obj(sources: Sources) -> Model:
    polygons, groups = _polygons(sources)
    attributes, materials = dict(polygons.attributes), []
    if len(groups.nodes) > 1:
        attributes["node"] = groups.at_corners([node for _, node, _ in groups.runs], polygons.sizes)
    if sources.wants_materials:
        ends = [*(face for face, _, _ in groups.runs[1:]), len(polygons.sizes)]
        used = dict.fromkeys(name for (start, _, name), end in zip(groups.runs, ends, strict=True) if end > start)
        found = _materials(list(used), "color" in attributes, sources)
        numbers, materials = {name: number for number, name in enumerate(found)}, list(found.values())
        if found:
            attributes["material"] = groups.at_corners([numbers.get(run[2], -1) for run in groups.runs], polygons.sizes)
    surface = with_tangents(surface_of(polygons._replace(attributes=attributes)), materials, follows_winding=False)
    return Model.rigid(surface, materials, groups.hierarchy())


def texture_names(sources: Sources) -> list[str]:
    return list(mtl.texture_names(_library(_library_names(sources.content), sources)[0].values()))


def _library_names(content: bytes) -> list[str]:
    """One statement may name several files, or one with spaces in its name."""
    names: list[str] = []
    for found in _LIBRARY.finditer(content):
        if not re.split(rb"[\r\n]", content[max(found.start() - 80, 0) : found.start()])[-1].strip(b" \t\xef\xbb\xbf"):
            line = text.decoded(found[1]).strip('"')
            is_one = line.lower().count(".mtl") < 2
            one = line.partition(" #")[0].strip(text.BLANKS) if ".mtl #" in line else line
            names += [one] if is_one else re.findall(r"[^ \t]+", line)
    return list(dict.fromkeys(names))


def _library(files: list[str], sources: Sources) -> tuple[dict[str, mtl.Statements], bool]:
    """Returns the materials of all the files, of which the first wins; and whether there are files, and all could be
    read.
    """
    library: dict[str, mtl.Statements] = {}
    seen, is_whole = set(), bool(files)
    for file in files:
        try:
            if (content := sources.read(file)) not in seen:  # a copy would add no name
                seen.add(content)
                for name, statements in mtl.read_library(content, sources.folder_of(file)).items():
                    library.setdefault(name, statements)
        except MeshError as error:
            sources.warn(f"its material library {file[:200]!r} is left out: {error}")
            is_whole = False
    return library, is_whole


def _materials(used: list[str | None], has_colors: bool, sources: Sources) -> dict[str | None, Material]:
    """Returns materials by name. Faces with no material get a white one if they have vertex colours, and else none."""
    library, is_whole = _library(files := _library_names(sources.content), sources)
    library, listed = {text.folded(name): each for name, each in library.items()} | library, ", ".join(files)[:200]
    found: dict[str | None, Material] = {}
    for name in used:
        if name is not None and (entry := library.get(name, library.get(text.folded(name)))) is not None:
            found[name] = mtl.material_of(name, entry, sources)
            continue
        if is_whole and name not in _NO_MATERIAL:
            sources.warn(f"its material {name!r:.80} is not in {listed}")
        if has_colors:
            found[name] = Material()
    return found


def _polygons(sources: Sources) -> tuple[Polygons, _Groups]:
    # Normal 0 and uv 0 stand for none.
    vertices, normals, uvs, colors = array("d"), array("d", [0, 0, 0]), array("d", [0, 0]), array("d")
    corners, corner_normals, corner_uvs, sizes, lines = (array("i") for _ in range(5))
    groups = _Groups()
    for number, line, (keyword, *words) in _statements(sources.content):
        try:
            if keyword == "v":
                vertices.extend(_triple(words))
                if len(words) > 5:
                    with suppress(ValueError):
                        colors.extend((len(vertices) // 3 - 1, *_triple(words[3:])))
            elif keyword == "vn":
                try:
                    normals.extend(_triple(words))
                except ValueError:  # it is computed instead
                    normals.extend((0, 0, 0))
            elif keyword == "vt":
                try:
                    uvs.extend(_triple([*words[:2], "0", "0"])[:2])
                except ValueError:
                    uvs.extend((0, 0))
            elif keyword in ("f", "fo"):
                if not line.endswith("\n") and (len(words) < 3 or words[0].count("/") != words[-1].count("/")):
                    raise MeshError(f"line {number}: the file is cut short within a face")
                for word in words:
                    vertex, _, rest = word.partition("/")
                    middle, _, last = rest.partition("/")
                    try:
                        index, uv, normal = int(vertex), int(middle or 0), int(last or 0)
                    except ValueError:
                        index, uv, normal = _whole(vertex), _whole(middle or "0"), _whole(last or "0")
                    corners.append(index - 1 if index >= 0 else len(vertices) // 3 + index)
                    corner_uvs.append(uv if uv >= 0 else len(uvs) // 2 + uv)
                    corner_normals.append(normal if normal >= 0 else len(normals) // 3 + normal)
                sizes.append(len(words))
                lines.append(number)
                check_count(len(sizes))
            elif keyword in ("o", "g", "usemtl"):
                groups.start(keyword, text.statement(line)[1], len(sizes))
            elif keyword in ("l", "p"):
                sources.ignore("points and lines")
            elif keyword == "surf":
                raise MeshError(f"line {number}: free-form surfaces are not supported; export them as polygons")
            elif not (keyword.isascii() and keyword.isidentifier()):
                raise MeshError(f"line {number}: {line.strip()[:60]!r} is not an OBJ statement")
        except (ValueError, OverflowError):
            wanted = "three numbers, such as -1.5" if keyword == "v" else "vertex numbers"
            raise text.misread(number, f"{keyword} should have {wanted}", words) from None
    points, indices, attributes = np.reshape(vertices, (-1, 3)), np.asarray(corners), {}
    if (strays := np.flatnonzero((indices < 0) | (indices >= len(points)))).size:
        number = lines[np.searchsorted(np.cumsum(sizes), strays[0], "right")]
        raise MeshError(f"line {number}: the face uses a vertex that is not among the {len(points)}, counted from 1")
    if (found := _chosen(np.reshape(uvs, (-1, 2)) * [1, -1] + [0, 1], corner_uvs)) is not None:
        attributes["uv0"] = found
    if colors and sources.wants_materials:
        attributes["color"] = _vertex_colors(np.reshape(colors, (-1, 4)), len(points))[indices]
    directions = _chosen(np.reshape(normals, (-1, 3)), corner_normals)
    return Polygons(points, indices, np.asarray(sizes), directions, attributes), groups


def _chosen(rows: np.ndarray, numbers: "array[int]") -> np.ndarray | None:
    """Returns a row for each corner. A number that names none gets row 0."""
    chosen = np.asarray(numbers)
    chosen = np.where((chosen > 0) & (chosen < len(rows)), chosen, 0)
    return rows.astype(np.float32)[chosen] if chosen.any() else None


def _vertex_colors(given: np.ndarray, count: int) -> np.ndarray:
    """Takes rows of a vertex's number and its sRGB colour, out of 1 or of 255. Other vertices are white."""
    colors, levels = np.ones((count, 4), np.float32), given[:, 1:]
    colors[given[:, 0].astype(np.intp)] = from_srgb(levels / (255 if levels.max() >= 2 else 1))
    return colors


def _triple(words: list[str]) -> tuple[float, float, float]:
    """A weight or a colour may follow."""
    x, y, z = words[:3]
    try:
        return float(x), float(y), float(z)
    except ValueError:
        return text.number(x), text.number(y), text.number(z)


def _whole(word: str) -> int:
    """Reads an index that was printed as a float, such as 3.0."""
    if not (value := float(word)).is_integer():
        raise ValueError(word)
    return int(value)


def _statements(content: bytes) -> Iterator[tuple[int, str, list[str]]]:
    """Yields the number of each one's last line, its text, and its words in lower case."""
    held: list[str] = []
    for number, line in enumerate(text.lines(content), 1):
        code = text.NOT_FINITE.sub("nan", line).partition("#")[0] if "#" in line else line
        words = code.lower().split()
        # After a byte that is not ASCII, a backslash may be the rest of a character, as in Shift-JIS.
        if words and words[-1][-1] == "\\" and (held or words[0] in _CONTINUED) and code.rstrip()[-2:].isascii():
            held.append(code.rstrip()[:-1].strip(text.BLANKS))
            continue
        if held:
            line, held = " ".join([*held, code.lstrip(text.BLANKS)]), []
            words = line.lower().split()
        if words:
            yield number, line, words
    if held:
        raise MeshError("the file is cut short: its last line ends in a backslash")
