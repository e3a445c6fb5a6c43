"""The objects of a `raytrace` or `pathtrace` scene."""

import difflib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    PrivateAttr,
    StrictBool,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pipelines import exact
from pipelines.assets.meshes.clips import Clip, Ending
from pipelines.assets.meshes.extent import Extent
from pipelines.assets.meshes.model import Model, matches
from pipelines.assets.meshes.placing import Placement
from pipelines.assets.meshes.playlists import ClipSequence, Playlist, playing
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.posing import Figure
from pipelines.limits import MIN_LENGTH
from pipelines.scene.tables.materials import Material, Texture
from pipelines.scene.tables.repeats import Repeat
from pipelines.scene.values import (
    Coordinate,
    Direction,
    Finite,
    Length,
    Lengths,
    Name,
    Named,
    Point,
    Scale,
    Triple,
    Vector,
    clear_of,
)
from pipelines.scene.values.assets import Assets, encodable_errors, file_name
from pipelines.scene.values.keys import MESH_ARRAYS, KeyPath
from pipelines.scene.values.motion import Cues
from pipelines.world import shapes as world


class SceneObject(Material):
    """The keys of a shape, beside those of its material."""

    switch_keys = ("visible",)

    type: str
    material: Name | None = None
    """The NAME of a [material.NAME] table. Material keys beside it win."""
    repeat: Repeat | None = None
    """Makes copies of it along a line, on a grid, or around a circle."""
    visible: StrictBool = True
    """If false, it is not drawn, casts no shadow and gives no light."""

    @property
    def replacements(self) -> dict[str, str | Material]:
        """Only a mesh has materials to replace."""
        return {}

    @property
    def named_materials(self) -> list[tuple[KeyPath, str]]:
        """This lists each [material.NAME] that it names, after the key that does."""
        keys: dict[KeyPath, object] = {("materials", key): each for key, each in self.replacements.items()}
        keys["material",] = self.material
        return [(key, each) for key, each in keys.items() if isinstance(each, str)]


class Plane(SceneObject):
    """An endless flat surface, seen from both sides."""

    type: Literal["plane"] = "plane"
    point: Point
    """Any point on the plane. Its checker or texture starts here."""
    normal: Direction
    """At right angles to the plane, of any length."""

    @property
    def shape(self) -> world.Plane:
        return world.Plane(self.point, exact.axes_around(self.normal))


class Solid(SceneObject):
    """An object with an inside, which its texture wraps once."""

    @field_validator("texture")
    @classmethod
    def _is_not_tiled(cls, texture: Texture | None) -> Texture | None:
        if texture and "size" in texture.model_fields_set:
            raise ValueError("size is only for a plane's texture; a solid is wrapped in the whole picture")
        return texture

    @property
    @abstractmethod
    def shape(self) -> world.Solid: ...


class Sphere(Solid):
    """A ball."""

    type: Literal["sphere"] = "sphere"
    center: Point
    """The middle of the sphere."""
    radius: Length
    """Half its width."""
    rotate: Vector = (0.0, 0.0, 0.0)
    """Turns its checker or texture: degrees about x, then y, then z."""

    @property
    def shape(self) -> world.Solid:
        return world.Sphere(self.center, self.radius, exact.rotated_axes(self.rotate))


class Box(Solid):
    """A block with six rectangular faces."""

    type: Literal["box"] = "box"
    center: Point
    """The middle of the box."""
    size: Lengths
    """The full lengths of its sides: [x, y, z], or one number for a cube."""
    rotate: Vector = (0.0, 0.0, 0.0)
    """Turns it about its centre: degrees about x, then y, then z."""

    @property
    def shape(self) -> world.Solid:
        return world.Box(self.center, self.size, exact.rotated_axes(self.rotate))


class Torus(Solid):
    """A ring around the y axis."""

    type: Literal["torus"] = "torus"
    center: Point
    """The middle of its hole."""
    radius: Length
    """From its centre to the middle of the tube."""
    tube: Length
    """Half the thickness of the tube. From radius up, the hole is closed."""
    rotate: Vector = (0.0, 0.0, 0.0)
    """Turns it about its centre: degrees about x, then y, then z."""

    @property
    def shape(self) -> world.Solid:
        return world.Torus(self.center, self.radius, self.tube, exact.rotated_axes(self.rotate))


class _Rod(Solid):
    """A solid around the line between two points."""

    related_keys = ("base", "top")

    base: Point
    """The centre of one end."""
    top: Point
    """The centre of the other end."""

    @field_validator("top")
    @classmethod
    def _is_clear_of_base(cls, top: Triple, info: ValidationInfo) -> Triple:
        return clear_of("base", top, info)

    @property
    def axes(self) -> exact.Axes:
        """These are its own axes, with y from base to top."""
        return exact.axes_around(exact.moved(self.top, self.base, -1))


class Cylinder(_Rod):
    """A rod with flat ends."""

    type: Literal["cylinder"] = "cylinder"
    radius: Length
    """Half its width."""

    @property
    def shape(self) -> world.Solid:
        return world.Cylinder(self.base, self.top, (self.radius, self.radius), self.axes)


class Cone(_Rod):
    """A rod that tapers, with flat ends."""

    related_keys = (*_Rod.related_keys, "top_radius", "radius")  # type: ignore[assignment]

    type: Literal["cone"] = "cone"
    top_radius: Annotated[Coordinate, Field(ge=0)] = 0.0
    """Half its width at top."""
    radius: Annotated[Coordinate, Field(ge=0)]
    """Half its width at base."""

    @field_validator("radius")
    @classmethod
    def _has_width(cls, radius: float, info: ValidationInfo) -> float:
        if max(radius, info.data.get("top_radius", MIN_LENGTH)) < MIN_LENGTH:
            raise ValueError(f"should be at least {MIN_LENGTH}, unless top_radius is")
        return radius

    @property
    def shape(self) -> world.Solid:
        return world.Cone(self.base, self.top, (self.radius, self.top_radius), self.axes)


def _read_model(name: Any, info: ValidationInfo) -> Model:
    if isinstance(name, Model):
        return name
    assets, materials, is_smooth = info.context or Assets(), info.data.get("materials"), bool(info.data.get("smooth"))
    name, root = file_name(name, "a mesh file"), info.data.get("root")
    return assets.model(name, materials is not False, root, is_strict=materials is True, is_smooth=is_smooth)


def _name_or_keys(given: Any, info: ValidationInfo) -> str | Material:
    if not isinstance(given, str | dict | Material):
        raise ValueError('should be the name of a [material.NAME], or a table of keys such as { color = "#e0ac80" }')
    return given if isinstance(given, str) else Material.model_validate(given, by_name=False, context=info.context)


_REPLACEMENTS = TypeAdapter(dict[str, Annotated[Any, PlainValidator(_name_or_keys)]])
_MaterialChoice = bool | dict[str, str | Material] | None


def _material_choice(given: Any, info: ValidationInfo) -> _MaterialChoice:
    if given is None or isinstance(given, bool):
        return given
    if not isinstance(given, dict):
        raise ValueError('should be true, false, or a table by the file\'s names, as in { "Helmet*" = "gold" }')
    return Named(_REPLACEMENTS.validate_python(given, context=info.context))


def _root_folder(name: Any, info: ValidationInfo) -> Path | None:
    return name if name is None or isinstance(name, Path) else (info.context or Assets()).root(name)


@encodable_errors()
def _clip_choice(given: Any, info: ValidationInfo) -> int | Playlist | None:
    if given is None or "model" not in info.data:
        return None
    if not isinstance(given, Cues):
        return given if isinstance(given, Playlist) else _clip_number(given, info.data["model"].clips)
    numbers = []
    for frame, each in zip(given.frames, given.values, strict=True):
        try:
            numbers.append(_clip_number(each, info.data["model"].clips))
        except ValueError as error:
            raise ValueError(f"at frame {frame}: {error}") from None
    return Playlist(tuple(numbers), tuple(frame / given.fps for frame in given.frames), info.data.get("blend", 0))


def _clip_number(given: Any, clips: Sequence[Clip]) -> int:
    if isinstance(given, bool) or not isinstance(given, str | int):
        raise ValueError("should be a clip's name or its number")
    names = [clip.name for clip in clips]
    number = names.index(given) if given in names else given
    if not clips:
        raise ValueError("the file has no clips")
    if isinstance(number, str):
        close = difflib.get_close_matches(number, names, n=1)
        listed = ", ".join(name or str(n) for n, name in enumerate(names[:20])) + ", ..." * (len(names) > 20)
        raise ValueError(
            f"the file has no clip {number[:80]!r}; " + (f"did you mean {close[0]!r}?" if close else f"it has {listed}")
        )
    if not 0 <= number < len(clips):
        raise ValueError(f"the file has no clip {number}; it has {len(clips)}, counted from 0")
    if clips[number].fault:
        raise ValueError(f"the clip cannot be played: {clips[number].fault}")
    return number


def _one_or_many(names: Any) -> Any:
    return [names] if isinstance(names, str) else names


class Mesh(SceneObject):
    """A model from a file. It is posed, fitted, scaled, rotated and positioned, in that order."""

    fixed_keys = ("blend",)
    cue_keys = ("animation",)
    related_keys = ("time", "fit", "scale", "rotate", "position")

    type: Literal["mesh"] = "mesh"
    materials: Annotated[_MaterialChoice, PlainValidator(_material_choice, json_schema_input_type=_MaterialChoice)] = (
        None
    )
    """Gives the file's materials, by name or pattern, a named material or keys. False ignores them; true insists."""
    smooth: Annotated[bool, Field(strict=True)] | None = None
    """If false, every face is flat. If true, even a glTF file with no normals is shaded smoothly, up to its creases."""
    double_sided: Annotated[bool, Field(strict=True)] | None = None
    """If true, every face is seen from behind too. If false, none is. Without it, the file decides."""
    root: Annotated[Path | None, PlainValidator(_root_folder, json_schema_input_type=str)] = None
    """A folder, relative to the scene file, under which the model's buffers, MTL files and textures may also lie."""
    model: Annotated[Model, PlainValidator(_read_model, json_schema_input_type=str)] = Field(alias="file")
    """An OBJ, STL, PLY, glTF or GLB file, relative to the scene file."""
    blend: Annotated[Finite, Field(ge=0, le=1e9)] = 0.0
    """The seconds over which each clip of a sequence fades in."""
    # It holds a number, a `Playlist` or None. Naming those types would put them in the schema.
    animation: Annotated[Any, PlainValidator(_clip_choice, json_schema_input_type=str | int)] = None
    """The name or number of a clip, or clips by the frames at which they start. Without frames, they play once."""
    loop: Annotated[bool, Field(strict=True)] = True
    """If false, the clip's last pose is held."""
    time: Annotated[Finite, Field(ge=-1e9, le=1e9)] = 0.0
    """Seconds into the clip. Without it, frame / fps."""
    hide: Annotated[tuple[str, ...], BeforeValidator(_one_or_many, json_schema_input_type=str | list[str])] = ()
    """The names of nodes to leave out, with their children. * stands for any text."""
    fit: Length | None = None
    """Centres what is drawn at rest, and makes its longest side this long. False keeps the file's coordinates."""
    scale: Scale = (1.0, 1.0, 1.0)
    """Multiplies its size: a number or [x, y, z]. A negative one mirrors it."""
    rotate: Vector = (0.0, 0.0, 0.0)
    """Turns it about its origin: degrees about x, then y, then z."""
    position: Point = (0.0, 0.0, 0.0)
    """Where its origin goes; with fit, that is its centre."""

    _is_timed: bool = PrivateAttr(False)  # by the file, and not by the frame's number

    @model_validator(mode="before")
    @classmethod
    def _may_be_arrays(cls, table: Any, info: ValidationInfo) -> Any:
        """The model takes the place of the arrays, so that a scene holds nothing that its maker could still change."""
        if not isinstance(table, dict) or table.keys().isdisjoint(MESH_ARRAYS):
            return table
        if "file" in table:
            raise ValueError(f"give file or {next(key for key in MESH_ARRAYS if key in table)}, not both")
        model = (info.context or Assets()).model_of(*map(table.get, MESH_ARRAYS))
        return {key: value for key, value in table.items() if key not in MESH_ARRAYS} | {"file": model}

    @field_validator("fit", mode="before", json_schema_input_type=Length | Literal[False] | None)
    @classmethod
    def _may_be_off(cls, fit: Any) -> Any:
        return None if fit is False else fit

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        self._is_timed = "time" in self.model_fields_set
        if self._is_timed and self.animation is None:
            raise ValueError("time needs an animation, to say which clip")
        try:
            lacks_uv = self.lacks_uv
        except MeshError as error:
            raise ValueError(str(error)) from None
        tables: list[Material] = [self, *(each for each in self.replacements.values() if isinstance(each, Material))]
        textures = [each.texture for each in tables if each.texture]
        if any("size" in each.model_fields_set for each in textures):
            raise ValueError("size is only for a plane's texture; a mesh has its own texture coordinates")
        if textures and lacks_uv:
            raise ValueError(
                "the file has no texture coordinates, so it cannot have a texture; "
                "give it a checker, or give arrays a uv"
            )
        with np.errstate(all="ignore"):
            if complaint := self.placement.complaint():
                raise ValueError(complaint)
        return self

    @property
    def lacks_uv(self) -> bool:
        surfaces = self.figure.surfaces
        return bool(surfaces) and not any("uv0" in each.attributes for each in surfaces)

    @property
    def warnings(self) -> Iterator[str]:
        yield from self.model.warnings
        for key, kind, patterns, names in (
            ("hide", "node", self.hide, self.model.node_names),
            ("materials", "material of the file", self.replacements, self.model.material_names),
        ):
            for pattern in patterns:
                if not any(matches(name, pattern) for name in names):
                    close = difflib.get_close_matches(pattern, names, n=1)
                    yield f"{key}: no {kind} is named {pattern!r}" + (f"; did you mean {close[0]!r}?" if close else "")

    @property
    def replacements(self) -> dict[str, str | Material]:
        """This is the table of `materials`. Expansion puts each named material in the place of its name."""
        return self.materials if isinstance(self.materials, dict) else {}

    def replacement_for(self, name: str) -> str | Material | None:
        """The name itself wins, and then the longest pattern, since a table's keys have no order."""
        patterns = [each for each in self.replacements if matches(name, each)]
        best = max(patterns, key=lambda each: (each == name, len(each.replace("*", "")), each), default=None)
        return None if best is None else self.replacements[best]

    @property
    def _ending(self) -> Ending:
        return "hold" if not self.loop else "finish" if self._is_timed else "restart"

    @property
    def clip(self) -> Clip | ClipSequence | None:
        return None if self.animation is None else playing(self.model, self.animation, self._ending)

    @property
    def figure(self) -> Figure:
        """This holds its visible parts, cameras and lights, in the file's coordinates."""
        return Figure.of(self.model, self.animation, self.hide, self._ending)

    @property
    def placement(self) -> Placement:
        """`placement.vertices()` are those of this frame's pose, in the world."""
        extent = Extent.of(self.model, figure := self.figure)
        return Placement(figure, self.time, self.fit, self.scale, self.rotate, self.position, extent)
