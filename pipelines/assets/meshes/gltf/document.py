"""The parts of glTF's JSON that are used. Other keys are passed over unchecked.

Materials, animations, cameras and lights are checked where they are read, so a fault in an unused one is harmless.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from pipelines.assets.meshes.polygons import MeshError
from pipelines.limits import MAX_GLTF_ITEMS, MAX_MESH_NODES

Index = Annotated[int, Field(ge=0, lt=2**32)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Name = Annotated[str, BeforeValidator(str)]
Unchecked = Annotated[list[Any], BeforeValidator(lambda given: given if isinstance(given, list) else [])]
TRIANGLES, STRIP, FAN = 4, 5, 6
_Item = TypeVar("_Item")

# The most that each kind of list may hold, in all of a file. Other lists are read only where they are used.
_FEW, _MANY = MAX_MESH_NODES, MAX_GLTF_ITEMS
_MOST = {
    **dict.fromkeys(("nodes", "scenes", "skins", "buffers", "animations"), _FEW),
    **dict.fromkeys(("extensionsUsed", "extensionsRequired"), _FEW),
    **dict.fromkeys(("accessors", "bufferViews", "meshes", "meshes.primitives", "meshes.primitives.targets"), _MANY),
    **dict.fromkeys(("animations.channels", "animations.samplers"), _MANY),
    **dict.fromkeys(("nodes.children", "scenes.nodes", "skins.joints"), _MANY),
}


class Object(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    @classmethod
    def at(cls, value: Any, place: str) -> Self:
        """Validates the JSON at a place."""
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            place += "".join(f"[{each}]" if isinstance(each, int) else f".{each}" for each in first["loc"])
            cause = "should be an object" if first["type"] == "model_type" else first["msg"].lower()
            raise MeshError(f"{place.removeprefix('.')}: {cause.removeprefix('input ')}") from None

    def __deepcopy__(self, memo: object = None) -> Self:
        """Spares pydantic a copy of each default."""
        return self

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Some programs write null or [] for a key that they should leave out."""
        return {key: each for key, each in given.items() if each not in (None, [])} if type(given) is dict else given


class Buffer(Object):
    uri: str | None = None


class Span(Object):
    buffer: Index
    byte_offset: Index = 0
    byte_length: Index
    byte_stride: Index = 0


class Meshopt(Span):
    count: Index
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Object):
    meshopt: Meshopt | None = Field(
        default=None, validation_alias=AliasChoices("KHR_meshopt_compression", "EXT_meshopt_compression")
    )


class BufferView(Span):
    extensions: ViewExtensions = ViewExtensions()


class SparseArray(Object):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: int = 0  # only of the indices


class Sparse(Object):
    count: Index
    indices: SparseArray
    values: SparseArray


class Accessor(Object):
    buffer_view: Index | None = None
    byte_offset: Index = 0
    component_type: int
    normalized: bool = False
    count: Index
    type: str
    sparse: Sparse | None = None


class Draco(Object):
    buffer_view: Index
    attributes: dict[str, Index] = {}


class PrimitiveExtensions(Object):
    draco: Draco | None = Field(default=None, alias="KHR_draco_mesh_compression")


class Primitive(Object):
    attributes: dict[str, int | None] = {}
    indices: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    material: int | None = None
    targets: list[dict[str, int | None]] = []
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Object):
    primitives: list[Primitive] = []
    weights: list[Finite] = []


class Skin(Object):
    joints: list[Index] = []
    inverse_bind_matrices: Index | None = None


class Instancing(Object):
    attributes: dict[str, int | None] = {}


class Visibility(Object):
    visible: bool = True


class Lights(Object):
    lights: Unchecked = []  # of the document
    light: Index | None = None  # of a node


class Extensions(Object):
    """A node or the document may have these."""

    instancing: Instancing = Field(default=Instancing(), alias="EXT_mesh_gpu_instancing")
    visibility: Visibility = Field(default=Visibility(), alias="KHR_node_visibility")
    punctual: Lights = Field(default=Lights(), alias="KHR_lights_punctual")


class Node(Object):
    name: Name = ""
    children: list[Index] = []
    mesh: Index | None = None
    skin: Index | None = None
    camera: Index | None = None
    weights: list[Finite] = []
    matrix: Annotated[list[float], Field(min_length=16, max_length=16)] | None = None
    translation: tuple[float, float, float] = (0, 0, 0)
    rotation: tuple[float, float, float, float] = (0, 0, 0, 1)
    scale: tuple[float, float, float] = (1, 1, 1)
    extensions: Extensions = Extensions()


class Scene(Object):
    nodes: list[Index] = []


class Document(Object):
    extensions_required: list[str] = []
    extensions_used: list[str] = []
    extensions: Extensions = Extensions()
    buffers: list[Buffer] = []
    buffer_views: list[BufferView] = []
    accessors: list[Accessor] = []
    meshes: list[Mesh] = []
    nodes: list[Node] = []
    scenes: list[Scene] = []
    scene: Index = 0
    skins: list[Skin] = []
    materials: Unchecked = []
    textures: Unchecked = []
    samplers: Unchecked = []
    images: Unchecked = []
    animations: Unchecked = []
    cameras: Unchecked = []

    @classmethod
    def of(cls, value: Any) -> "Document":
        asset = value.get("asset") if isinstance(value, dict) else None
        if not isinstance(asset, dict):
            raise MeshError("not glTF: its JSON has no asset object")
        check_version(asset.get("version", 1))
        _check_counts(value)
        return cls.at(value, "")


def _check_counts(document: dict[str, Any]) -> None:
    """The lists are counted before anything is built. A file with no nodes gets one for each mesh."""
    found: dict[str, list[Any]] = {"": [document]}
    for path, most in _MOST.items():
        holders, _, key = path.rpartition(".")
        lists = [each[key] for each in found[holders] if type(each) is dict and type(each.get(key)) is list]
        if sum(map(len, lists)) > (limit := _FEW if path == "meshes" and not found["nodes"] else most):
            raise MeshError(f"it has more than the limit of {limit:,} {key}")
        found[path] = [each for items in lists for each in items]


def check_version(version: object) -> None:
    if str(version).partition(".")[0] != "2":
        raise MeshError(f"it is glTF {str(version)[:20]}, and only glTF 2 is supported; export it again")


def item(items: Sequence[_Item], index: int, place: str) -> _Item:
    """Returns what the key at `place` refers to."""
    if not 0 <= index < len(items):
        raise MeshError(f"{place} is {index}, but there are {len(items)}, counted from 0")
    return items[index]
