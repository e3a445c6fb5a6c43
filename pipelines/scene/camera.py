"""Where a scene is seen from."""

from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator

from pipelines import exact
from pipelines.limits import MAX_COORDINATE
from pipelines.scene.values import ONE, Direction, Finite, Length, Number, Point, TomlTable, Triple


class Camera(TomlTable):
    """A pinhole camera."""

    related_keys = ("position", "look_at", "orbit")

    position: Point = (0.0, 0.0, 0.0)
    """Where the camera is."""
    look_at: Point | None = None
    """The point at the centre of the frame. Without it, the camera looks along -z."""
    up: Direction = (0.0, 1.0, 0.0)
    """The direction that appears upright."""
    fov: Annotated[Finite, Field(ge=0.01, le=179)] = 90.0
    """The vertical field of view, in degrees."""
    orbit: Number = 0.0
    """Degrees that it circles look_at over the whole animation, anticlockwise as seen from up; 360 makes a loop."""

    def changed(self, values: dict[str, Any]) -> Self:
        """Applies the frame's `orbit` to the position, and resets it to 0."""
        now = vars(self) | values
        if now["look_at"] is None or not any(now["up"]):  # nothing to circle, which validation reports
            return super().changed(values)
        if now["orbit"] % 360:
            arm = exact.turned(exact.moved(now["position"], now["look_at"], -1), exact.unit(now["up"]), now["orbit"])
            # Rounded, so that a camera which circles at the limit of the coordinates stays within it.
            values = values | {"position": tuple(round(each, 10) for each in exact.moved(now["look_at"], arm))}
        return super().changed(values | {"orbit": 0.0})

    @field_validator("orbit")
    @classmethod
    def _has_a_centre(cls, orbit: float, info: ValidationInfo) -> float:
        if orbit and info.data.get("look_at", ()) is None:
            raise ValueError("needs a look_at to circle around")
        return orbit

    @field_validator("look_at")
    @classmethod
    def _is_elsewhere(cls, look_at: Triple | None, info: ValidationInfo) -> Triple | None:
        position = info.data.get("position")
        if look_at and position and [round(a * ONE) for a in look_at] == [round(a * ONE) for a in position]:
            raise ValueError("is the camera's own position, which gives no direction to look in")
        return look_at


class LensCamera(Camera):
    """A camera with a thin lens, which blurs what is out of focus."""

    related_keys = (*Camera.related_keys, "aperture")  # type: ignore[assignment]

    focus: Length | None = None
    """How far ahead things are sharp. Without it, as far as look_at."""
    aperture: Annotated[Finite, Field(ge=0, le=MAX_COORDINATE)] = 0.0
    """The radius of the lens. At 0, everything is sharp."""

    @field_validator("aperture")
    @classmethod
    def _has_a_focus(cls, aperture: float, info: ValidationInfo) -> float:
        if aperture and info.data.get("look_at", ()) is None and info.data.get("focus", ()) is None:
            raise ValueError("needs a focus or a look_at, to say what is sharp")
        return aperture

    @property
    def focus_distance(self) -> float:
        """A camera with neither `focus` nor `look_at` has no aperture, so any distance serves it."""
        return self.focus or (exact.length(exact.moved(self.look_at, self.position, -1)) if self.look_at else 1.0)
