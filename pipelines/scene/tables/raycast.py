"""What the `raycast` renderer can draw: a grid of walls between a floor and a ceiling, with sprites among them."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, ValidationInfo, field_validator, model_validator

from pipelines.limits import MAX_PLACE, MAX_SIDE, MAX_SPRITES, MAX_WALLS
from pipelines.scene.tables import maps
from pipelines.scene.tables.base import BaseScene
from pipelines.scene.tables.materials import has_hue, read_picture
from pipelines.scene.values import BLACK, Color, Finite, Number, TomlTable, UnitInterval, Whole
from pipelines.world.picture import Picture

_Coordinate = Annotated[Finite, Field(ge=-MAX_PLACE, le=MAX_PLACE)]
_MapPoint = tuple[_Coordinate, _Coordinate]
_Cutout = Annotated[Picture, PlainValidator(partial(read_picture, keep_alpha=True), json_schema_input_type=str)]


class Surface(TomlTable):
    """A colour, a picture, or a picture tinted by a colour."""

    texture: Annotated[Picture, PlainValidator(read_picture, json_schema_input_type=str)] | None = None
    """A picture file, relative to the scene file. It covers one cell."""
    color: Color = (0.8, 0.8, 0.8)
    """Linear, from 0 to 1: a number or [r, g, b]. It tints a texture, and is then 1 unless told."""

    @model_validator(mode="before")
    @classmethod
    def _texture_is_untinted(cls, table: Any) -> Any:
        return {"color": 1, **table} if isinstance(table, dict) and table.get("texture") else table


class Wall(Surface):
    """A kind of wall."""

    symbol: Annotated[str, Field(strict=True)]
    """The character that stands for it in the map."""

    @field_validator("symbol")
    @classmethod
    def _is_one_character(cls, symbol: str) -> str:
        if len(symbol) != 1 or not symbol.isprintable():
            raise ValueError(f"should be one visible character, not {symbol[:40]!r}")
        if symbol in maps.OPEN:
            raise ValueError(f"{symbol!r} is open floor; choose another character")
        return symbol


class Sprite(Surface):
    """An upright picture that always faces the camera."""

    texture: _Cutout | None = None
    """A picture file, relative to the scene file. What is behind shows where it is transparent."""
    position: _MapPoint
    """[x, y] on the map, in cells."""
    size: Annotated[Finite, Field(ge=0.001, le=64)] = 1.0
    """Its height; a wall's is 1. Its width follows from its picture."""
    elevation: Annotated[Finite, Field(ge=-64, le=64)] = 0.0
    """How far its lower edge is above the floor."""


class MapCamera(TomlTable):
    """A level camera on the map."""

    position: _MapPoint = (1.5, 1.5)
    """[x, y] in cells, right and down from the map's top left corner. The middle of the first cell is [0.5, 0.5]."""
    angle: Number = 0.0
    """Where it faces, in degrees: 0 is right on the map, and 90 is up."""
    height: Annotated[Finite, Field(ge=0.01, le=0.99)] = 0.5
    """Above the floor; the ceiling is at 1."""
    fov: Annotated[Finite, Field(ge=30, le=150)] = 75.0
    """The horizontal field of view, in degrees."""
    speed: Annotated[Finite, Field(ge=0, le=100)] = 2.0
    """Cells a second that the up and down keys walk."""
    turn_speed: Annotated[Finite, Field(ge=0, le=3600)] = 90.0
    """Degrees a second that the left and right keys turn."""


class RaycastScene(BaseScene):
    """A scene for the grid raycaster."""

    planes = ("alpha",)
    has_state = True

    renderer: Literal["raycast"]
    """Which renderer draws the scene."""
    walls: tuple[Wall, ...] = Field(default=(), alias="wall", max_length=MAX_WALLS)
    """The kinds of wall, each a [[wall]] table. Without one of its own, # is plain grey."""
    map: Annotated[str, Field(strict=True)]
    """Rows of text, a character to a cell: a wall's symbol, or . or a space for open floor."""
    floor: Surface = Surface(color=(0.2, 0.2, 0.2))
    """What the floor looks like."""
    ceiling: Surface | None = None
    """What the ceiling looks like. Without it, the map is open to the background."""
    background: Color = BLACK
    """The sky, and what distant things fade into: a number or [r, g, b]."""
    fade: Annotated[Finite, Field(ge=0, le=1000)] = 8.0
    """The distance, in cells, at which things have half faded into the background; 0 for no fading."""
    side_light: UnitInterval = 0.6
    """The brightness of wall faces that look up or down the map, which sets corners off."""
    pixel_size: Annotated[Whole, Field(ge=1, le=MAX_SIDE)] = 1
    """Draws the frame in squares of this many pixels a side."""
    camera: MapCamera = MapCamera()
    """Where the scene is seen from."""
    sprites: tuple[Sprite, ...] = Field(default=(), alias="sprite", max_length=MAX_SPRITES)
    """Pictures that stand on the map, each a [[sprite]] table."""

    @field_validator("walls")
    @classmethod
    def _symbols_differ(cls, walls: tuple[Wall, ...]) -> tuple[Wall, ...]:
        symbols = [wall.symbol for wall in walls]
        for index, symbol in enumerate(symbols):
            if symbols.index(symbol) < index:
                raise ValueError(f"wall[{symbols.index(symbol)}] and wall[{index}] both have the symbol {symbol!r}")
        return walls

    @field_validator("map")
    @classmethod
    def _is_a_grid(cls, text: str, info: ValidationInfo) -> str:
        text = maps.normalised(text)
        if "walls" in info.data:  # or else they have a mistake of their own
            maps.check_symbols(text, [wall.symbol for wall in info.data["walls"]])
        return text

    @property
    def rows(self) -> list[str]:
        return self.map.split("\n")

    @property
    def is_color(self) -> bool:
        """This is false if one channel is enough to draw every frame."""
        surfaces = [each for each in (*self.walls, self.floor, self.ceiling, *self.sprites) if each]
        return has_hue(*self.values_of([self], "background"), *self.values_of(surfaces, "color")) or any(
            each.texture and each.texture.pixels.ndim == 3 for each in surfaces
        )
