"""Where a scene is seen from."""

from typing import Annotated

from pydantic import Field, ValidationInfo, field_validator

from pipelines.scene.values import ONE, Direction, Finite, Point, Table, Triple


class Camera(Table):
    """A pinhole camera."""

    position: Point = (0.0, 0.0, 0.0)
    """Where the camera is."""
    look_at: Point | None = None
    """The point at the centre of the frame. Without it, the camera looks along -z."""
    up: Direction = (0.0, 1.0, 0.0)
    """The direction that appears upright."""
    fov: Annotated[Finite, Field(ge=0.01, le=179)] = 90.0
    """The vertical field of view, in degrees."""

    @field_validator("look_at")
    @classmethod
    def _is_elsewhere(cls, look_at: Triple | None, info: ValidationInfo) -> Triple | None:
        position = info.data.get("position")
        if (
            look_at
            and position
            and all(round(a * ONE) == round(b * ONE) for a, b in zip(look_at, position, strict=True))
        ):
            raise ValueError("is the camera's own position, which gives no direction to look in")
        return look_at
