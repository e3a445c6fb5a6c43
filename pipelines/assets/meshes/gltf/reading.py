"""From a glTF or GLB file to a model."""

from dataclasses import replace
from functools import partial

import numpy as np

from pipelines.assets.meshes.gltf.accessors import Accessors
from pipelines.assets.meshes.gltf.animations import read_clip
from pipelines.assets.meshes.gltf.cameras_and_lights import read_cameras_and_lights
from pipelines.assets.meshes.gltf.container import parsed, read_buffers
from pipelines.assets.meshes.gltf.document import Document, Node, item
from pipelines.assets.meshes.gltf.materials import Materials
from pipelines.assets.meshes.gltf.nodes import Tree, read_tree
from pipelines.assets.meshes.gltf.primitives import Mesh, Meshes
from pipelines.assets.meshes.model import Model, Part, Skin, digest_of, placed
from pipelines.assets.meshes.polygons import MeshError, check_count
from pipelines.assets.meshes.quaternions import from_matrices, from_trs
from pipelines.assets.meshes.sources import Sources
from pipelines.limits import MAX_MESH_NODES
from pipelines.world.transform import IDENTITY_MATRIX, composed, stretch

_EXTENSIONS = {
    *("EXT_mesh_gpu_instancing", "EXT_texture_avif", "EXT_texture_webp", "KHR_draco_mesh_compression"),
    *("KHR_lights_punctual", "KHR_materials_emissive_strength", "KHR_materials_ior"),
    *("KHR_materials_pbrSpecularGlossiness", "KHR_materials_transmission", "KHR_materials_unlit"),
    *("KHR_materials_volume", "KHR_mesh_quantization", "KHR_node_visibility", "KHR_texture_transform"),
    *("EXT_meshopt_compression", "KHR_meshopt_compression"),
}
# Words in the names of extensions that change no picture, and of those that leave geometry alone.
_UNSEEN = "audio", "physics", "collision", "xmp", "metadata", "features", "selectability", "hoverability"
_LOOKS = "material", "texture", "light", "technique", "image", "animation", "interactivity", "lod"


def read_gltf(sources: Sources) -> Model:
    document, own = parsed(sources.content)
    _check_extensions(document, sources)
    tree, buffers = read_tree(document), read_buffers(document, own, sources.read)
    accessors = Accessors(document, buffers)
    materials = Materials(document, accessors, sources)
    meshes, parts, copies = Meshes(document, accessors, materials, sources), [], 0
    for number, index, node in tree.shown:
        if node.mesh is None:
            continue
        weights = item(document.meshes, node.mesh, f"nodes[{index}].mesh").weights
        if (mesh := meshes[node.mesh]) and len(maps := _copies(node, accessors, f"nodes[{index}]")):
            if (copies := copies + len(maps)) > MAX_MESH_NODES:
                raise MeshError(f"it has more than the limit of {MAX_MESH_NODES:,} instances")
            skin = _skin(document, node, mesh, tree, accessors, f"nodes[{index}].skin")
            accessors.spend(8 * len(node.weights or weights))
            parts.append(
                Part(number, mesh.surface, maps, skin, mesh.targets, np.array(node.weights or weights, np.float64))
            )
    if not parts:
        raise MeshError(meshes.why_empty)
    animations = enumerate(document.animations if sources.wants_poses else ())
    clips = tuple(read_clip(each, f"animations[{n}]", accessors, tree.numbers) for n, each in animations)
    (cameras, lights), world = read_cameras_and_lights(document, tree, sources), tree.hierarchy.world()
    found = materials.all(partial(_scale_of, parts, world))
    digests = {key: digest_of(each) for key, each in {id(each): each for each in buffers}.items()}
    rest = (
        [digests[id(each)] for each in buffers],
        sources.wants_materials,
        sources.wants_poses,
        meshes.is_smoothed,
        found,
    )
    digest = digest_of(sources.content, repr(rest).encode())
    model = Model(digest, tree.hierarchy, tuple(parts), found, clips, placed(cameras, world), placed(lights, world))
    check_count(model.stored_triangles)
    has_default = any(each.material_numbers.min() < 0 for each in {part.surface for part in parts})
    return replace(model, is_single_sided=has_default and sources.wants_materials)


def _check_extensions(document: Document, sources: Sources) -> None:
    for name in dict.fromkeys([*document.extensions_required, *document.extensions_used]):
        is_for_looks = any(word in name for word in _LOOKS)
        if (
            name in _EXTENSIONS
            or any(word in name for word in _UNSEEN)
            or (is_for_looks and not sources.wants_materials)
        ):
            continue
        if name in document.extensions_required and not is_for_looks:
            raise MeshError(f"it requires the extension {name[:80]}, which is not supported; export it without")
        sources.ignore(name)


def _copies(node: Node, accessors: Accessors, place: str) -> np.ndarray:
    """Returns the maps of EXT_mesh_gpu_instancing."""
    attributes, columns = node.extensions.instancing.attributes, {}
    for name, form in ("TRANSLATION", "VEC3"), ("ROTATION", "VEC4"), ("SCALE", "VEC3"):
        if (index := attributes.get(name)) is not None:
            columns[name.lower()] = accessors.finite(index, form, f"the instances' {name} of {place}")
    if not columns:
        return IDENTITY_MATRIX[None]
    count, *others = set(map(len, columns.values()))
    if others or count > MAX_MESH_NODES:
        raise MeshError(f"{place}: its instances' attributes should have one count, of at most {MAX_MESH_NODES:,}")
    return from_trs(
        **{"translation": np.zeros((count, 3)), "rotation": np.zeros((count, 4)), "scale": np.ones((count, 3))}
        | columns
    )


def _skin(document: Document, node: Node, mesh: Mesh, tree: Tree, accessors: Accessors, place: str) -> Skin | None:
    if node.skin is None or not mesh.joints.size:
        return None
    skin, place = item(document.skins, node.skin, place), f"skins[{node.skin}]"
    accessors.spend(16 * len(skin.joints))
    for joint in skin.joints:
        item(document.nodes, joint, f"one of {place}.joints")
    count, joints = len(skin.joints), np.where(mesh.weights > 0, mesh.joints, 0)
    if joints.min() < 0 or joints.max() >= count:
        raise MeshError(f"{place} has {count} joints, counted from 0, but meshes[{node.mesh}] uses {joints.max()}")
    binds = np.tile(IDENTITY_MATRIX, (count, 1, 1))
    if skin.inverse_bind_matrices is not None:
        binds = from_matrices(accessors.finite(skin.inverse_bind_matrices, "MAT4", f"{place}.inverseBindMatrices"))
        if len(binds) < count:
            raise MeshError(f"{place} has {count} joints, but only {len(binds)} inverseBindMatrices")
    accessors.spend(joints.size)
    return Skin(np.array([tree.numbers[joint][0] for joint in skin.joints]), binds[:count], joints, mesh.weights)


def _scale_of(parts: list[Part], world: np.ndarray, material: int) -> float:
    """Returns how much its nodes enlarge the first part that has a material."""
    own = (part for part in parts if material in part.surface.material_numbers)
    return next((float(stretch(composed(part.maps[:1], world[part.node]))[0]) for part in own), 1)
