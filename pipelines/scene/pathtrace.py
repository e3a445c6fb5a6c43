"""What the `pathtrace` renderer can draw: all that `raytrace` can, through a lens."""

from typing import Annotated, Literal

from pydantic import Field

from pipelines.limits import MAX_BOUNCES, MAX_PATHS
from pipelines.scene import raytrace
from pipelines.scene.camera import LensCamera
from pipelines.scene.values import BLACK, Radiance, Whole


class PathtraceScene(raytrace.RaytraceScene):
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
    camera: LensCamera = LensCamera()
    """Where the scene is seen from."""
