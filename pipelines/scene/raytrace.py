"""What the `raytrace` renderer can draw: shapes with materials, under lights, seen by a camera."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field, field_validator

from pipelines.limits import MAX_BOUNCES, MAX_INSTANCES, MAX_LIGHTS, MAX_OBJECTS, MAX_SAMPLES
from pipelines.scene.base import BaseScene
from pipelines.scene.camera import Camera
from pipelines.scene.lights import Light
from pipelines.scene.materials import has_hue
from pipelines.scene.shapes import AnyObject, Mesh
from pipelines.scene.values import BLACK, Radiance, Triple, Whole


class RaytraceScene(BaseScene):
    """A scene for the default ray tracer."""

    renderer: Literal["raytrace"] = "raytrace"
    """Which renderer draws the scene."""
    background: Radiance = BLACK
    """What a ray that hits nothing sees: a number or [r, g, b]."""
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

    @field_validator("objects")
    @classmethod
    def _has_few_instances(cls, objects: tuple[AnyObject, ...]) -> tuple[AnyObject, ...]:
        if sum(each.figure.copies for each in objects if isinstance(each, Mesh)) > MAX_INSTANCES:
            raise ValueError(f"the scene's meshes together have more than the limit of {MAX_INSTANCES:,} instances")
        return objects

    @property
    def fitted_camera(self) -> Camera:
        """The camera, after `fit` has moved it."""
        return self.camera.framed(self._info.framing) if self._info.framing else self.camera

    @property
    def is_color(self) -> bool:
        """False if one channel is enough to draw every frame."""
        checkers = self.values_of((each.checker for each in self.objects if each.checker), "colors")
        return (
            any(each.has_hue for each in self.objects if isinstance(each, Mesh))
            or has_hue(
                *self._radiances(),
                *self.values_of(self.objects, "color"),
                *(each for pair in checkers for each in pair),
            )
            or any(each.texture and each.texture.pixels.ndim == 3 for each in self.objects)
        )

    @property
    def has_light(self) -> bool:
        faces = (face for each in self.objects for face in each.face_materials)
        return any(map(any, self._radiances())) or any(any(face.keys.emit) or face.file.is_unlit for face in faces)

    def _radiances(self) -> Iterator[Triple]:
        yield from self.values_of([self], "background", "ambient")
        yield from self.values_of(self.objects, "emit")
        yield from self.values_of(self.lights, "intensity")
