"""What the `raytrace` renderer can draw: shapes with materials, under lights, seen by a camera."""

from collections.abc import Iterator
from itertools import chain, starmap
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pipelines.limits import MAX_BOUNCES, MAX_LIGHTS, MAX_OBJECTS, MAX_SAMPLES
from pipelines.scene.affine import IDENTITY
from pipelines.scene.atmosphere import Fog, Sky
from pipelines.scene.base import BaseScene
from pipelines.scene.camera import Camera
from pipelines.scene.expansion import Expander, Item, Placed, is_plain, moving_places, shapes_in
from pipelines.scene.lights import Light
from pipelines.scene.materials import Material, has_hue
from pipelines.scene.objects import AnyObject
from pipelines.scene.shapes import Mesh, SceneObject
from pipelines.scene.values import BLACK, Named, Radiance, Triple, Whole


class RaytraceScene(BaseScene):
    """A scene for the default ray tracer."""

    renderer: Literal["raytrace"] = "raytrace"
    """Which renderer draws the scene."""
    background: Radiance = BLACK
    """What a ray that hits nothing sees: a number or [r, g, b]."""
    sky: Sky | None = None
    """A gradient from the horizon up, in place of background."""
    fog: Fog | None = None
    """A haze that fades what is far away."""
    ambient: Radiance = BLACK
    """Light that reaches every surface, even in shadow: a number or [r, g, b]."""
    samples: Annotated[Whole, Field(ge=1, le=MAX_SAMPLES)] = 1
    """Rays for each pixel. More give smoother edges."""
    bounces: Annotated[Whole, Field(ge=0, le=MAX_BOUNCES)] = 4
    """How many times a ray may be mirrored or refracted."""
    camera: Camera = Camera()
    """Where the scene is seen from."""
    objects: tuple[AnyObject, ...] = Field(default=(), alias="object", max_length=MAX_OBJECTS)
    """The objects, each an [[object]] table."""
    lights: tuple[Light, ...] = Field(default=(), alias="light", max_length=MAX_LIGHTS)
    """The lights, each a [[light]] table."""
    materials: Annotated[dict[str, Material], AfterValidator(Named)] = Field(default_factory=Named, alias="material")
    """Sets of material keys that objects can name, each a [material.NAME] table."""
    parts: Annotated[dict[str, AnyObject], AfterValidator(Named)] = Field(default_factory=Named, alias="part")
    """Objects that only instances draw, each a [part.NAME] table."""

    @property
    def expanded(self) -> tuple[tuple[Item, ...], ...]:
        """For each object, the shapes and booleans that it puts in the world."""
        return self.memo.get("expanded", (self.objects, self.parts, self.materials), self._expand)

    def _expand(self) -> tuple[tuple[Item, ...], ...]:
        moving = moving_places(path for path in self.keyed_paths if path[-1] != "time")  # a clip moves nodes alone
        expander, memo, named = Expander(self.parts, self.materials, moving), self.memo, (self.parts, self.materials)

        def items_of(number: int, thing: SceneObject) -> tuple[Item, ...]:
            place = "object", number
            if is_plain(thing):
                return (Placed(thing, IDENTITY, place, place in moving),)
            return memo.get(f"object {number}", (thing, *named), lambda: expander.items_of(thing, place))

        return tuple(starmap(items_of, enumerate(self.objects)))

    @property
    def shapes(self) -> list[SceneObject]:
        """The model of each shape that is drawn, with the material keys that reach it."""
        expanded = self.expanded
        return self.memo.get("shapes", (expanded,), lambda: [each.model for each in shapes_in(chain(*expanded))])

    @property
    def inherits_keys(self) -> bool:
        return not all(map(is_plain, self.objects))

    @property
    def fitted_camera(self) -> Camera:
        """The camera, after `fit` has moved it."""
        return self.camera.framed(self._info.framing) if self._info.framing else self.camera

    @property
    def is_color(self) -> bool:
        """False if one channel is enough to draw every frame."""
        patterns = self.values_of((each.pattern for each in self.shapes if each.pattern), "colors")
        return (
            any(each.has_hue for each in self.shapes if isinstance(each, Mesh))
            or has_hue(
                *self._radiances(),
                *self.values_of(self.shapes, "color"),
                *(each for pair in patterns for each in pair),
            )
            or any(each.texture and each.texture.pixels.ndim == 3 for each in self.shapes)
        )

    @property
    def has_light(self) -> bool:
        faces = (face for each in self.shapes for face in each.face_materials)
        return any(map(any, self._radiances())) or any(any(face.keys.emit) or face.file.is_unlit for face in faces)

    @property
    def atmosphere_colors(self) -> list[Triple]:
        """Of its sky and its fog, in any frame."""
        sky = self.values_of([self.sky], "zenith", "horizon", "nadir") if self.sky else ()
        return [each for each in (*sky, *(self.values_of([self.fog], "color") if self.fog else ())) if each]

    def _radiances(self) -> Iterator[Triple]:
        yield from self.atmosphere_colors
        yield from self.values_of([self], "background", "ambient")
        yield from self.values_of(self.shapes, "emit")
        yield from self.values_of(self.lights, "intensity")
