"""What the `raytrace` and `pathtrace` renderers can draw: shapes with materials, under lights, seen by a camera."""

from itertools import chain, starmap
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictBool

from pipelines.image.planes import PLANES, SURFACE_PLANES
from pipelines.limits import MAX_BOUNCES, MAX_LIGHTS, MAX_OBJECTS, MAX_PATHS, MAX_SAMPLES
from pipelines.scene.tables.base import BaseScene
from pipelines.scene.tables.camera import Camera, LensCamera
from pipelines.scene.tables.expansion import Expander, Item, is_plain, shapes_in
from pipelines.scene.tables.lights import Fog, Light, Sky
from pipelines.scene.tables.materials import Material
from pipelines.scene.tables.objects import AnyObject
from pipelines.scene.tables.shapes import SceneObject
from pipelines.scene.values import BLACK, Named, Radiance, Whole


class RaytraceScene(BaseScene):
    """A scene for the default ray tracer."""

    planes = PLANES + SURFACE_PLANES

    renderer: Literal["raytrace"] = "raytrace"
    """Which renderer draws the scene."""
    background: Radiance = BLACK
    """What a ray that hits nothing sees: a number or [r, g, b]."""
    sky: Sky | None = None
    """A picture, or a gradient from the horizon up, in place of background."""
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
        """This holds, for each object, the shapes and booleans that it puts in the world."""
        return self.memo.get("expanded", (self.objects, self.parts, self.materials), self._expand)

    def _expand(self) -> tuple[tuple[Item, ...], ...]:
        memo, named = self.memo, (self.parts, self.materials)
        expander = Expander(*named, self.keyed_paths)

        def items_of(number: int, thing: SceneObject) -> tuple[Item, ...]:
            place = "object", number
            if is_plain(thing):
                return expander.items_of(thing, place)
            return memo.get(f"object {number}", (thing, *named), lambda: expander.items_of(thing, place))

        return tuple(starmap(items_of, enumerate(self.objects)))

    @property
    def shapes(self) -> list[SceneObject]:
        """This is the model of each shape, even a hidden one, with the material keys that reach it."""
        expanded = self.expanded
        return self.memo.get("shapes", (expanded,), lambda: [each.model for each in shapes_in(chain(*expanded))])

    @property
    def inherits_keys(self) -> bool:
        return not all(map(is_plain, self.objects))

    @property
    def fitted_camera(self) -> Camera:
        """This is the camera, after `fit` has moved it."""
        return self.camera.framed(self._info.framing) if self._info.framing else self.camera


class PathtraceScene(RaytraceScene):
    """A scene for the path tracer, in which every surface lights the others."""

    renderer: Literal["pathtrace"]  # type: ignore[assignment]
    """Which renderer draws the scene."""
    background: Radiance = BLACK
    """Light from all around, seen by a ray that hits nothing: a number or [r, g, b]."""
    samples: Annotated[Whole, Field(ge=1, le=MAX_PATHS)] = 64
    """Paths for each pixel. Four times as many halve the noise."""
    bounces: Annotated[Whole, Field(ge=0, le=MAX_BOUNCES)] = 8
    """How many surfaces light may meet before the one that is seen. 0 is direct light only."""
    seed: Annotated[Whole, Field(ge=0, le=2**31 - 1)] = 0
    """Another seed gives other noise."""
    denoise: StrictBool = False
    """Smooths the noise out of the light, and keeps its edges and textures."""
    camera: LensCamera = LensCamera()
    """Where the scene is seen from."""
