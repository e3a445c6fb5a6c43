"""Writes a picture, an animation or a sprite as a class in Jack, the language of the nand2tetris course.

numpy is imported late, because planning a batch calls `class_name` to name the output file.
"""

import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from hack_target.errors import HackError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

# The Java VM emulator numbers a program's commands with a signed 16-bit integer.
VM_COMMANDS = 32767
OS_COMMANDS = 3947  # of the course's OS
# The most VM commands and Hack instructions that a class may take, beside a small Main and the course's OS. The OS is
# about 21,700 instructions from the course's own VM translator.
VM_BUDGET = 28_000
ROM_BUDGET = 10_000
# The heap has 14,336 words, of which the course's OS takes about 2,800.
HEAP_BUDGET = 11_000
LONGEST_NAME = 100

# These are in lower case, because MAIN.jack is Main.jack on Windows and macOS.
_COURSE_CLASSES = {"main", "array", "keyboard", "math", "memory", "output", "screen", "string", "sys"}
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


@dataclass(frozen=True)
class JackClass:
    """Holds a class's source, and its size without the OS and the program around it."""

    text: str
    vm_commands: int
    rom_words: int
    warnings: tuple[str, ...]


def class_name(stem: str) -> str:
    """Returns a Jack class name that is also a safe file name: `my-title` gives `MyTitle`. It is idempotent."""
    spelled = "".join(map(_in_ascii, unicodedata.normalize("NFKD", stem)))
    # An underscore stays between numbers, so that 1-12 and 11-2 name different files.
    parts = re.findall(r"[A-Za-z0-9]+", spelled)
    name = re.sub(r"(?<!\d)_|_(?!\d)", "", "_".join(part[0].upper() + part[1:] for part in parts))
    if not name[:1].isalpha() or name.lower() in _COURSE_CLASSES or _WINDOWS_DEVICE.fullmatch(name.lower()):
        name = f"Picture{name}"
    if len(name) > LONGEST_NAME:
        name = f"{name[: LONGEST_NAME - 8]}{zlib.crc32(name.encode()):08X}"
    return name


def commands_in(text: str) -> int:
    """Returns the VM commands of a class that vecfix wrote, which its first line gives."""
    match = re.match(r"// Made by vecfix: ([0-9,]+) VM", text)
    return int(match[1].replace(",", "")) if match else 0


def jack_class(
    name: str,
    frames: Sequence["ArrayLike"],
    at: tuple[int, int] = (0, 0),
    durations: Sequence[Fraction] | None = None,
) -> JackClass:
    """Returns the class `class_name(name)`, whose `draw` puts 1-bit frames (True is white) at pixel `at`.

    With the `durations` of its frames, in seconds, an animation gains the function `duration`.
    """
    from hack_target import screen
    from hack_target.jack.source import write_class

    name, pictures = class_name(name), _as_pictures(frames)
    (height, width), (x, y) = pictures[0].shape, at
    if not (-width < x < screen.WIDTH and -height < y < screen.HEIGHT):
        raise HackError(f"a {width}x{height} picture at {x},{y} is wholly off the Hack screen")
    hundredths, warnings = in_hundredths(name, durations, len(pictures))
    if not (0 <= x <= screen.WIDTH - width and 0 <= y <= screen.HEIGHT - height):
        warnings.insert(0, f"{name}.draw cuts the {width}x{height} picture at {x},{y} at the edge of the screen")
    write = partial(write_class, name, pictures, at, hundredths)
    return _fitted(name, write, warnings, len(pictures))


def sprite_class(
    name: str,
    frames: Sequence["ArrayLike"],
    masks: Sequence["ArrayLike"] | None = None,
    durations: Sequence[Fraction] | None = None,
) -> JackClass:
    """Returns the class `class_name(name) + "Sprite"`, whose objects show and hide 1-bit frames (True is white).

    Each frame's mask is True where it is opaque. `durations` are as for `jack_class`.
    """
    import numpy as np

    from hack_target.jack.sprite import heap_words, write_sprite

    name, pictures = f"{class_name(name)}Sprite", _as_pictures(frames)
    height, width = shape = pictures[0].shape
    opaque = [np.ones(shape, np.bool_)] * len(pictures) if masks is None else [np.asarray(mask) for mask in masks]
    if len(opaque) != len(pictures) or any(mask.shape != shape or mask.dtype != np.bool_ for mask in opaque):
        raise HackError("each frame of a sprite needs one mask: an array of bool, of the frame's size")
    hundredths, warnings = in_hundredths(name, durations, len(pictures))
    if (words := heap_words(width, height)) > HEAP_BUDGET:
        warnings.append(
            f"{name}.new needs {words:,} words of heap, where the OS leaves about {HEAP_BUDGET:,}; "
            "try a smaller size, or the jack format"
        )
    return _fitted(name, partial(write_sprite, name, pictures, opaque, hundredths), warnings, len(pictures))


def _as_pictures(frames: Sequence["ArrayLike"]) -> list["NDArray[np.bool_]"]:
    from hack_target import machine, screen

    pictures = [screen.as_frame(frame) for frame in frames]
    if not 1 <= len(pictures) <= machine.LARGEST_CONSTANT:
        raise HackError(f"a Jack class holds 1 to {machine.LARGEST_CONSTANT:,} frames, not {len(pictures):,}")
    if not pictures[0].size or any(picture.shape != pictures[0].shape for picture in pictures):
        raise HackError("the frames of a Jack class must all have the same size, of at least 1x1")
    return pictures


def in_hundredths(name: str, durations: Sequence[Fraction] | None, frames: int) -> tuple[list[int], list[str]]:
    """Returns what `duration` returns for each frame, and any warning."""
    from hack_target.machine import LARGEST_CONSTANT

    if durations and len(durations) != frames:
        raise HackError(f"{frames:,} frames need as many durations, not {len(durations):,}")
    hundredths = [max(1, round(100 * seconds)) for seconds in durations or ()] if frames > 1 else []
    warnings = []
    if max(hundredths, default=0) > LARGEST_CONSTANT:
        warnings.append(f"{name}.duration gives at most {LARGEST_CONSTANT / 100} s, Jack's largest number")
    return [min(time, LARGEST_CONSTANT) for time in hundredths], warnings


def _fitted(name: str, write: Callable[[bool], str], warnings: list[str], frames: int) -> JackClass:
    """Returns the class with its size. `write(True)` may unroll stores, and is used unless that breaks a budget."""
    from hack_target.jack.size import measure

    code = write(True)
    commands, words = measure(code)
    if commands > VM_BUDGET or words > ROM_BUDGET:
        compact = write(False)
        fewer_commands, fewer_words = measure(compact)
        if commands > VM_BUDGET or fewer_words <= ROM_BUDGET:
            code, commands, words = compact, fewer_commands, fewer_words

    size = f"{commands:,} VM commands, roughly {words:,} Hack instructions"
    if commands > VM_BUDGET:
        warnings.append(
            f"class {name} ({commands:,} VM commands) does not fit the VM emulator: the OS and a small Main leave "
            f"{VM_BUDGET:,} of its {VM_COMMANDS:,}; try {'fewer frames or ' * (frames > 1)}a smaller size"
        )
    return JackClass(f"// Made by vecfix: {size}, not counting the OS.\n{code}", commands, words, tuple(warnings))


def _in_ascii(character: str) -> str:
    """Drop accents, and spell other scripts by code point so that their names stay distinct."""
    if character.isascii():
        return character
    if "\u0300" <= character <= "\u036f":
        return ""
    return " " if unicodedata.category(character)[0] in "PZ" else f"U{ord(character):04X}"
