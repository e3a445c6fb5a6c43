"""What lies around a scene's objects: a sky, and fog."""

from pipelines.scene.values import Coordinate, Length, Radiance, TomlTable


class Sky(TomlTable):
    """A gradient that takes the place of background."""

    zenith: Radiance
    """Straight up: a number or [r, g, b]."""
    horizon: Radiance
    """All around: a number or [r, g, b]."""
    nadir: Radiance | None = None
    """Straight down. Without it, all below the horizon is like the horizon."""


class Fog(TomlTable):
    """Fades what is far away to one colour."""

    color: Radiance
    """A number or [r, g, b]."""
    distance: Length
    """Through this much fog, 37% of a thing still shows."""
    top: Coordinate | None = None
    """The y at which it ends, so that the sky shows above. Without it, fog is everywhere."""
