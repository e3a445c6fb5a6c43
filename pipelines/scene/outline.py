"""The `[outline]` table."""

from typing import Annotated

from pydantic import Field, StrictBool

from pipelines.limits import MAX_OUTLINE_WIDTH
from pipelines.scene.values import BLACK, Color, Finite, TomlTable, Whole


class Outline(TomlTable):
    """Lines at silhouettes, creases and the borders between objects."""

    enabled: StrictBool = True
    """Whether the lines are drawn."""
    width: Annotated[Whole, Field(ge=1, le=MAX_OUTLINE_WIDTH)] = 1
    """In pixels."""
    color: Color = BLACK
    """A number or [r, g, b]. A dithered picture uses the nearest colour of its palette."""
    angle: Annotated[Finite, Field(ge=1, le=180)] = 40.0
    """The degrees by which a surface must bend to get a line. At 180, no crease gets one."""
