"""Where a scene is seen from."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, ValidationInfo, field_validator

from pipelines import exact
from pipelines.limits import MAX_COORDINATE, MIN_LENGTH
from pipelines.scene.values import ONE, Direction, Finite, Length, Number, Point, TomlTable, Triple

MAX_REACH = 8000  # of a camera ray's start along any axis: just inside the world that the kernels can measure
_AHEAD = (0.0, 0.0, -1.0)


class Framing(NamedTuple):
    """This is what `fit` comes to. It is the same for every frame."""

    target: Triple
    distance: float
    span: float | None


class Camera(TomlTable):
    """A pinhole or orthographic camera."""

    fixed_keys = ("fit",)
    related_keys = ("position", "look_at", "orbit")

    position: Point = (0.0, 0.0, 0.0)
    """Where the camera is."""
    look_at: Point | None = None
    """The point at the centre of the frame. Without it, the camera looks along -z."""
    up: Direction = (0.0, 1.0, 0.0)
    """The direction that appears upright."""
    fov: Annotated[Finite, Field(ge=0.01, le=179)] = 90.0
    """The vertical field of view, in degrees."""
    projection: Literal["perspective", "orthographic"] = "perspective"
    """In an orthographic picture, things do not shrink with distance."""
    span: Annotated[Finite, Field(ge=MIN_LENGTH, le=MAX_REACH)] | None = None
    """The height of an orthographic frame, in scene units. Without it, what fov takes in at look_at."""
    fit: Annotated[Finite, Field(ge=0, le=10)] = 0.0
    """Keeps the direction, and moves the camera until the objects fill this share of the frame. 0 is off."""
    orbit: Number = 0.0
    """Degrees that it circles look_at over the whole animation, anticlockwise as seen from up; 360 makes a loop."""

    def changed(self, values: dict[str, Any]) -> Self:
        """Applies the frame's `orbit` to the position, and resets it to 0."""
        now = vars(self) | values
        if now["look_at"] is None and self.fit:  # which will choose the centre
            now["look_at"] = exact.moved(now["position"], _AHEAD)
            values = values | {"look_at": now["look_at"]}
        if now["look_at"] is None or not any(now["up"]):  # nothing to circle, which validation reports
            return super().changed(values)
        if now["orbit"] % 360:
            arm = exact.turned(exact.moved(now["position"], now["look_at"], -1), exact.unit(now["up"]), now["orbit"])
            # Rounded, so that a camera which circles at the limit of the coordinates stays within it.
            values = values | {"position": tuple(round(each, 10) for each in exact.moved(now["look_at"], arm))}
        return super().changed(values | {"orbit": 0.0})

    def framed(self, framing: Framing) -> Self:
        """Returns a copy that looks the same way, from where `fit` puts it."""
        position = exact.moved(framing.target, self.forward, -framing.distance)
        return self.model_copy(update={"position": position, "look_at": framing.target, "span": framing.span, "fit": 0})

    @property
    def is_orthographic(self) -> bool:
        return self.projection == "orthographic"

    @property
    def forward(self) -> Triple:
        return _AHEAD if self.look_at is None else exact.unit(exact.moved(self.look_at, self.position, -1))

    @property
    def axes(self) -> exact.Axes:
        """These point right, up and forward."""
        forward = self.forward
        right = exact.cross(forward, exact.unit(self.up))
        if exact.length(right) < 1e-6:  # as if the camera had tipped there from looking along -z
            is_vertical = exact.length(exact.cross(forward, exact.Y)) < 1e-3
            right = exact.cross(forward, exact.scaled(exact.Z, forward[1]) if is_vertical else exact.Y)
        right = exact.unit(right)
        return right, exact.cross(right, forward), forward

    @property
    def distance(self) -> float:
        """This is the distance to `look_at`, or 1 without one."""
        return exact.length(exact.moved(self.look_at, self.position, -1)) if self.look_at else 1.0

    @property
    def tangent(self) -> float:
        """This is the tangent of half of `fov`."""
        cos, sin = exact.cos_sin(self.fov / 2)
        return sin / cos

    def half_film(self, size: tuple[int, int]) -> tuple[float, float]:
        """Returns half the width and height of the rectangle that its rays start from."""
        if not self.is_orthographic:
            return 0.0, 0.0
        half = self.span / 2 if self.span else self.distance * self.tangent
        return half * size[0] / size[1], half

    def reach(self, size: tuple[int, int]) -> float:
        """Returns the largest coordinate at which a ray starts."""
        if not self.is_orthographic:
            return max(map(abs, self.position))
        (width, height), (right, up, _) = self.half_film(size), self.axes
        return max(abs(p) + abs(r) * width + abs(u) * height for p, r, u in zip(self.position, right, up, strict=True))

    @field_validator("orbit")
    @classmethod
    def _has_a_centre(cls, orbit: float, info: ValidationInfo) -> float:
        if orbit and info.data.get("look_at", ()) is None and not info.data.get("fit"):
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
        has_no_target = info.data.get("look_at", ()) is None and not info.data.get("fit")
        if aperture and has_no_target and info.data.get("focus", ()) is None:
            raise ValueError("needs a focus or a look_at, to say what is sharp")
        return aperture

    @property
    def focus_distance(self) -> float:
        """A camera with neither `focus` nor `look_at` has no aperture, so any distance serves it."""
        return self.focus or self.distance
