"""The colours and the texture of a PLY file. The format fixes no names for them, so these are the usual ones."""

import re

import numpy as np

from pipelines.assets.meshes import text
from pipelines.assets.meshes.materials import from_srgb
from pipelines.assets.meshes.ply.header import Element, read_header
from pipelines.assets.meshes.ply.tables import Table

_COLORS = ("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b")
_UVS = ("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t")
PROPERTIES = {"texcoord", "texnumber"}.union(*_COLORS, *_UVS)


def texture_names(content: bytes) -> list[str]:
    header = content[: read_header(content).size]
    return [text.decoded(name) for name in re.findall(rb"(?i)comment[ \t]+texturefile[ \t]+([^\r\n]+)", header)]


def colors_of(table: Table, element: Element) -> np.ndarray | None:
    """Returns linear RGBA for each row. Levels are sRGB, out of 255 unless they are 16-bit or are floats up to 1."""
    if not (names := _present(table, _COLORS)):
        return None
    levels = np.column_stack([table[name].values for name in names]).astype(np.float64)
    kind = next(each.type for each in element.properties if each.name == names[0])
    most = np.nan_to_num(levels).max()
    return from_srgb(levels / (1 if kind[0] == "f" and most < 2 else 65_535 if kind == "u2" and most > 255 else 255))


def uvs_of(vertex: Table, face: Table, corners: np.ndarray, sizes: np.ndarray) -> np.ndarray | None:
    """Returns texture coordinates at each corner, with v running down."""
    if (listed := face.get("texcoord")) and listed.lengths is not None and np.array_equal(listed.lengths, 2 * sizes):
        uvs = listed.values.reshape(-1, 2)
    elif names := _present(vertex, _UVS):
        uvs = np.column_stack([vertex[name].values for name in names])[corners]
    else:
        return None
    return (uvs.astype(np.float32) * [1, -1] + [0, 1]).astype(np.float32)


def _present(table: Table, choices: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    plain = {name for name, column in table.items() if column.lengths is None}
    return next((names for names in choices if plain.issuperset(names)), ())
