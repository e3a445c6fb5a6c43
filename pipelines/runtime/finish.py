"""Describes the steps that need a whole frame of a program's planes, and so come after its tiles."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pipelines.runtime.lettering import Lettering

# A step takes a program's whole output, its planes and an engine. It can be pickled.
Step = Callable[[Any, Any, str], Any]


class Finish(NamedTuple):
    is_transparent: bool = False  # The plane `alpha` is the picture's opacity.
    is_premultiplied: bool = False  # The light has been multiplied by alpha.
    denoise: Callable[..., Any] | None = None  # This step also takes a number of threads, and gives raw RGB light.
    is_denoised: bool = False  # The frame takes that light. Otherwise only its look does.
    outline: Step | None = None  # It gives the frame's `Lines`.
    look: Step | None = None  # It gives the raw light that is dithered in place of the frame's, and then alpha.
    captions: tuple[Lettering, ...] = ()
    shadow: Step | None = (
        None  # It gives the pixels of a transparent frame that are black unless something covers them.
    )


NO_FINISH = Finish()
