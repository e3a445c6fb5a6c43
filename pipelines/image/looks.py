"""Names the looks and the fills, and holds a look once it is traced. Importing this loads no numpy."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipelines.image.filters import Filter

PHOTO = "photo"
LOOKS = PHOTO, "ink", "toon", "hatch"

# A fill is eight rows of eight pixels. The leftmost is a row's highest bit, and 1 is white.
FILLS = {
    "dots": (0x77, 0xFF, 0xDD, 0xFF) * 2,
    "checker": (0xAA, 0x55) * 4,
    "rows": (0x00, 0xFF) * 4,
    "columns": (0x55,) * 8,
    "diagonal": (0xEE, 0xDD, 0xBB, 0x77) * 2,
    "grid": (0x00, 0x77, 0x77, 0x77) * 2,
    "bricks": (0x00, 0x7F, 0x7F, 0x7F, 0x00, 0xF7, 0xF7, 0xF7),
}


@dataclass(frozen=True, eq=False)
class Look:
    """The last pass gives the light, in one or three channels, and then the alpha."""

    filter: "Filter"
    is_dithered: bool  # If not, each pixel takes the palette's nearest colour to the light, as it is.
    takes_style: bool
    digest: str  # This hashes what was traced, so it covers every module and file that the look drew on.
    files: tuple[Path, ...] = ()  # These were read for a user's look, and the first is its own.
