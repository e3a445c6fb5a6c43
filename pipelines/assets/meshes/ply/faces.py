"""From a PLY file's tables to a model."""

import numpy as np

from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.ply import colors
from pipelines.assets.meshes.ply.header import Element, read_header
from pipelines.assets.meshes.ply.tables import Column, Table, read_tables
from pipelines.assets.meshes.polygons import MeshError, Polygons, check_count, strip_triangles
from pipelines.assets.meshes.sources import Sources
from pipelines.assets.meshes.tidying import surface_of
from pipelines.world.materials import Image, Material
from pipelines.world.surface import Attributes

_POSITION = "x", "y", "z"
_NORMALS = ("nx", "ny", "nz"), ("normal_x", "normal_y", "normal_z")


def read_ply(sources: Sources) -> Model:
    header = read_header(content := sources.content)
    elements = {each.name: each for each in header.elements if each.rows}
    lists = {name: _corner_list(elements[name]) for name in ("face", "tristrips") if name in elements}
    if not lists:
        raise MeshError("it has no faces; points and lines cannot be drawn")
    check_count(max(elements[name].rows for name in lists))
    wanted = {"vertex": {*_POSITION}.union(*_NORMALS)} | {name: {each} for name, each in lists.items()}
    tables = read_tables(content, header, {name: each | colors.PROPERTIES for name, each in wanted.items()})
    vertex = tables.get("vertex", {})
    if (vertices := _vectors(vertex, _POSITION, elements.get("vertex"))) is None:
        raise MeshError("its header should have an element vertex with the properties x, y and z")
    normals = (_vectors(vertex, names, elements["vertex"]) for names in _NORMALS)
    corners, sizes = zip(*(_faces(name, tables[name][each]) for name, each in lists.items()), strict=True)
    given = next((each for each in normals if each is not None), None)
    polygons = Polygons.indexed(vertices, np.concatenate(corners), np.concatenate(sizes), given)
    attributes, materials = _looks(polygons, tables, elements, sources)
    return Model.rigid(surface_of(polygons._replace(attributes=attributes)), materials)


def _looks(
    polygons: Polygons, tables: dict[str, Table], elements: dict[str, Element], sources: Sources
) -> tuple[Attributes, list[Material]]:
    """A texture wins over colours, and those of faces over those of vertices."""
    face, attributes = {} if "tristrips" in tables else tables["face"], {}
    if (uvs := colors.uvs_of(tables["vertex"], face, polygons.corners, polygons.sizes)) is not None:
        attributes["uv0"] = uvs
    if not sources.wants_materials:
        return attributes, []
    pictures = [] if uvs is None else [sources.picture(name) for name in colors.texture_names(sources.content)]
    numbers = np.zeros(len(polygons.corners), np.int32)
    if any(pictures):
        if (column := face.get("texnumber")) and column.lengths is None:
            numbers = np.repeat(
                np.nan_to_num(column.values).clip(0, len(pictures) - 1).astype(np.int32), polygons.sizes
            )
        return attributes | {"material": numbers}, [
            Material().textured("color", Image(each) if each else None) for each in pictures
        ]
    if face and (found := colors.colors_of(face, elements["face"])) is not None:
        attributes["color"] = np.repeat(found, polygons.sizes, 0)
    elif (found := colors.colors_of(tables["vertex"], elements["vertex"])) is not None:
        attributes["color"] = found[polygons.corners]
    return (attributes | {"material": numbers}, [Material()]) if "color" in attributes else (attributes, [])


def _corner_list(element: Element) -> str:
    """vertex_indices is the usual name, but the format does not fix one."""
    lists = [each for each in element.properties if each.length_type]
    names = [each.name for each in lists if each.name in ("vertex_indices", "vertex_index")]
    if len(names := names or [each.name for each in lists if each.type[0] in "iu"]) != 1:
        raise MeshError(f"its element {element.name} should have one list called vertex_indices")
    return names[0]


def _vectors(table: Table, names: tuple[str, ...], element: Element | None) -> np.ndarray | None:
    """Text is rounded to float32 if the header says float, so that it equals its binary copy."""
    if element is None or any(name not in table or table[name].lengths is not None for name in names):
        return None
    is_single = all(each.type == "f4" for each in element.properties if each.name in names)
    return np.column_stack([table[name].values for name in names]).astype(np.float32 if is_single else np.float64)


def _faces(name: str, column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Returns the faces' corners and sizes. In a strip, -1 starts another."""
    if column.lengths is None:
        raise MeshError(f"its element {name} has a number with the same name as its list of vertices")
    corners, ends = column.values.astype(np.int64), np.cumsum(column.lengths)
    if (strays := np.flatnonzero(corners != column.values)).size:
        row = np.searchsorted(ends, strays[0], "right")
        raise MeshError(f"{name} {row}, counted from 0, has {column.values[strays[0]]} for a vertex number")
    if name == "face":
        return corners, column.lengths
    is_break = corners == -1
    strips = np.repeat(np.arange(len(ends)), column.lengths) + np.cumsum(is_break)
    sizes = np.bincount(strips[~is_break])
    check_count(int(np.maximum(sizes - 2, 0).sum()))
    triangles = strip_triangles(corners[~is_break], sizes)
    return triangles.ravel(), np.full(len(triangles), 3)
