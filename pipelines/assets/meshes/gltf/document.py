"""The parts of glTF's JSON that are used. Other keys are passed over unchecked."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from pipelines.assets.meshes.polygons import MeshError

Index = Annotated[int, Field(ge=0, lt=2**32)]
TRIANGLES, STRIP, FAN = 4, 5, 6
_Item = TypeVar("_Item")


class _Object(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Some programs write null or [] for a key that they should leave out."""
        return {key: each for key, each in given.items() if each not in (None, [])} if type(given) is dict else given


class Buffer(_Object):
    uri: str | None = None


class BufferView(_Object):
    buffer: Index
    byte_offset: Index = 0
    byte_length: Index
    byte_stride: Index = 0


class Accessor(_Object):
    buffer_view: Index | None = None
    byte_offset: Index = 0
    component_type: int
    normalized: bool = False
    count: Index
    type: str
    sparse: Any = None


class Primitive(_Object):
    attributes: dict[str, int | None] = {}
    indices: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4


class Mesh(_Object):
    primitives: list[Primitive] = []


class Node(_Object):
    children: list[Index] = []
    mesh: Index | None = None
    matrix: Annotated[list[float], Field(min_length=16, max_length=16)] | None = None
    translation: tuple[float, float, float] = (0, 0, 0)
    rotation: tuple[float, float, float, float] = (0, 0, 0, 1)
    scale: tuple[float, float, float] = (1, 1, 1)


class Scene(_Object):
    nodes: list[Index] = []


class Document(_Object):
    extensions_required: list[str] = []
    buffers: list[Buffer] = []
    buffer_views: list[BufferView] = []
    accessors: list[Accessor] = []
    meshes: list[Mesh] = []
    nodes: list[Node] = []
    scenes: list[Scene] = []
    scene: Index = 0

    @classmethod
    def of(cls, value: Any) -> "Document":
        asset = value.get("asset") if isinstance(value, dict) else None
        if not isinstance(asset, dict):
            raise MeshError("not glTF: its JSON has no asset object")
        check_version(asset.get("version", 1))
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f"[{each}]" if isinstance(each, int) else f".{each}" for each in first["loc"])
            cause = "should be an object" if first["type"] == "model_type" else first["msg"].lower()
            raise MeshError(f"{place[1:]}: {cause.removeprefix('input ')}") from None


def check_version(version: object) -> None:
    if str(version).partition(".")[0] != "2":
        raise MeshError(f"it is glTF {str(version)[:20]}, and only glTF 2 is supported; export it again")


def item(items: Sequence[_Item], index: int, place: str) -> _Item:
    """What the key at `place` refers to."""
    if not 0 <= index < len(items):
        raise MeshError(f"{place} is {index}, but there are {len(items)}, counted from 0")
    return items[index]
