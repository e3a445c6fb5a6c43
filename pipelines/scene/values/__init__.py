"""The kinds of value that scenes are made of, each with its limits."""

import math
import re
from typing import Annotated, Any, ClassVar, Self, TypeAlias, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationInfo

from pipelines.colour.srgb import from_srgb
from pipelines.limits import MAX_COORDINATE, MAX_LIGHT, MAX_SIDE, MIN_LENGTH

T = TypeVar("T")
Triple: TypeAlias = tuple[float, float, float]

ONE = 1 << 16  # raw Q16.16 steps
_Q16_BOUND = 32768
_HEX = "^#[0-9a-fA-F]{6}$"


class Named(dict[str, T]):
    """These are tables by name, such as [part.NAME]. It is never changed, so it can be hashed."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


class TomlTable(BaseModel):
    """A TOML table: immutable, and with no keys but its own. A field's docstring describes it in the JSON Schema."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_by_name=True, use_attribute_docstrings=True, defer_build=True
    )

    # Fields of fractional numbers that cannot have keyframes. Those of whole numbers and of text never can.
    fixed_keys: ClassVar[tuple[str, ...]] = ()
    # Fields of true or false that can have keyframes. Each value holds until the next.
    switch_keys: ClassVar[tuple[str, ...]] = ()
    # Fields whose keyframes are the table's own to play. It is given them whole, as `Cues`.
    cue_keys: ClassVar[tuple[str, ...]] = ()
    # Fields that are validated against each other, and so on every frame if one of them moves.
    related_keys: ClassVar[tuple[str, ...]] = ()

    def changed(self, values: dict[str, Any]) -> Self:
        """Returns a copy with one frame's values for its animated fields."""
        return self.model_copy(update=values)


def clear_of(key: str, point: Triple, info: ValidationInfo) -> Triple:
    """Validates that a point is far enough from that of an earlier key to give a direction."""
    # Rounded, because in binary 1.001 - 1 is a little under 0.001.
    if key in info.data and round(math.dist(point, info.data[key]), 9) < MIN_LENGTH:
        raise ValueError(f"should be at least {MIN_LENGTH} from {key}")
    return point


def _fits_q16(number: float) -> float:
    if not -_Q16_BOUND <= number < _Q16_BOUND:
        raise ValueError(f"Q16.16 holds only numbers from {-_Q16_BOUND} to just under {_Q16_BOUND}")
    return number


def _has_length(vector: Triple) -> Triple:
    if not any(vector):
        raise ValueError("a direction cannot have zero length")
    return vector


def _is_nonzero(scale: Triple) -> Triple:
    if not all(scale):
        raise ValueError("cannot be 0 along any axis")
    return scale


def _is_not_eight_bit(channel: Any) -> Any:
    if isinstance(channel, int | float) and 1 < channel <= 255:
        linear = (channel / 255) ** 2.2
        raise ValueError(f"colours run from 0 to 1, not to 255; sRGB level {channel:g} is about {linear:.2g}")
    return channel


def from_hex(text: str) -> Triple:
    """Returns the linear light of an sRGB colour. Raises `ValueError`."""
    if not re.fullmatch(_HEX, text):
        raise ValueError(f'should be a number, an array of three numbers or "#rrggbb", not {text[:40]!r}')
    r, g, b = (from_srgb(level) / ONE for level in bytes.fromhex(text[1:]))
    return r, g, b


def _or_scalar(item: Any, *, is_color: bool = False) -> BeforeValidator:
    """Lets one number stand for three. It is validated alone, so that a mistake in it is reported once."""
    single = TypeAdapter(item)

    def splat(value: Any) -> Any:
        if isinstance(value, str) and is_color:
            return from_hex(value)
        if isinstance(value, str):
            raise ValueError(f"should be a number or an array of three numbers, not {value[:40]!r}")
        return value if isinstance(value, list | tuple) else (single.validate_python(value),) * 3

    forms = item | tuple[item, item, item]
    return BeforeValidator(splat, json_schema_input_type=forms | Hex if is_color else forms)


Finite = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Number = Annotated[Finite, AfterValidator(_fits_q16)]
Positive = Annotated[Finite, Field(gt=0), AfterValidator(_fits_q16)]
NonNegative = Annotated[Finite, Field(ge=0), AfterValidator(_fits_q16)]
UnitInterval = Annotated[Finite, Field(ge=0, le=1)]
Coordinate = Annotated[Finite, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Length = Annotated[Finite, Field(ge=MIN_LENGTH, le=MAX_COORDINATE)]
Whole = Annotated[int, Field(strict=True)]
Name = Annotated[str, Field(strict=True)]
Hex = Annotated[str, Field(pattern=_HEX)]
Side = Annotated[Whole, Field(ge=1, le=MAX_SIDE)]

Vector = tuple[Number, Number, Number]
Direction = Annotated[Vector, AfterValidator(_has_length)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Lengths = Annotated[tuple[Length, Length, Length], _or_scalar(Length)]
_Factor = Annotated[Finite, Field(ge=-1e30, le=1e30)]
Scale = Annotated[tuple[_Factor, _Factor, _Factor], _or_scalar(_Factor), AfterValidator(_is_nonzero)]

_Channel = Annotated[UnitInterval, BeforeValidator(_is_not_eight_bit)]
_Brightness = Annotated[Finite, Field(ge=0, le=MAX_LIGHT)]
Color = Annotated[tuple[_Channel, _Channel, _Channel], _or_scalar(_Channel, is_color=True)]
Radiance = Annotated[tuple[_Brightness, _Brightness, _Brightness], _or_scalar(_Brightness, is_color=True)]

BLACK: Triple = (0.0, 0.0, 0.0)
