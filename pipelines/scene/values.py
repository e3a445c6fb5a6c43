"""The kinds of value that scenes are made of, each with its limits."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from pipelines.limits import MAX_SIDE

_Q16_BOUND = 32768


class Table(BaseModel):
    """A TOML table: immutable, and with no keys but its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_by_name=True)


def _fits_q16(number: float) -> float:
    if not -_Q16_BOUND <= number < _Q16_BOUND:
        raise ValueError(f"Q16.16 holds only numbers from {-_Q16_BOUND} to just under {_Q16_BOUND}")
    return number


def _has_length(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if not any(vector):
        raise ValueError("a direction cannot have zero length")
    return vector


_Finite = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Number = Annotated[_Finite, AfterValidator(_fits_q16)]
Positive = Annotated[_Finite, Field(gt=0), AfterValidator(_fits_q16)]
NonNegative = Annotated[_Finite, Field(ge=0), AfterValidator(_fits_q16)]
Vector = tuple[Number, Number, Number]
Direction = Annotated[Vector, AfterValidator(_has_length)]
Side = Annotated[int, Field(strict=True, ge=1, le=MAX_SIDE)]
