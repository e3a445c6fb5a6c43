"""The names of frames' files, and identifiers for C and Jack made from any file name."""

import re
import unicodedata

_FRAME_FILE = re.compile(r"([0-9]{4,5}|[1-9][0-9]{5,})(\..+)")
_LONGEST_IDENTIFIER = 64  # readers of XBM look only so far for the array


def frame_name(frame: int, frames: int) -> str:
    """Pads to four digits, or to five in an animation of over 10,000 frames, so that the names sort in order."""
    return str(frame).zfill(5 if frames > 10_000 else 4)


def split_frame_name(name: str) -> tuple[int, str] | None:
    """Returns (12, ".rgb.png") for `0012.rgb.png`, and None for a name that is not a frame's."""
    match = _FRAME_FILE.fullmatch(name)
    return (int(match[1]), match[2]) if match else None


def c_prefix(name: str) -> str:
    """Returns a lower-case identifier that starts with a letter. It may be a keyword, so every use adds an ending."""
    unaccented = (part for part in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(part))
    spelled = "".join(f"u{ord(part):x}" if part.isalnum() and not part.isascii() else part for part in unaccented)
    words = re.findall("[a-z0-9]+", spelled.lower())
    if not words or words[0][0].isdigit():
        words.insert(0, "image")
    return "_".join(words)[:_LONGEST_IDENTIFIER].rstrip("_")


def jack_stem(name: str) -> str:
    """Names a file after its class, as the Jack compiler requires."""
    from hack_target.jack import class_name

    return class_name(name)


def halt_stem(_name: str = "") -> str:
    """Names the ROM that scripts load. It has only letters, as the Java emulator ends a name at `_` or a space."""
    return "vecfixhalt"
