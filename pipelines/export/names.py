"""The names of frames' files, and identifiers for C and Jack made from any file name."""

import re
import unicodedata

FRAME_NUMBER = "[0-9]{4}|[1-9][0-9]{4,}"  # a pattern for the stem of a frame's file

_LONGEST_IDENTIFIER = 64  # readers of XBM look only so far for the array


def c_prefix(name: str) -> str:
    """Lower case, starting with a letter. It may be a keyword, so every use adds an ending."""
    unaccented = (part for part in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(part))
    spelled = "".join(f"u{ord(part):x}" if part.isalnum() and not part.isascii() else part for part in unaccented)
    words = re.findall("[a-z0-9]+", spelled.lower())
    if not words or words[0][0].isdigit():
        words.insert(0, "image")
    return "_".join(words)[:_LONGEST_IDENTIFIER].rstrip("_")


def jack_stem(name: str) -> str:
    """The compiler wants a file to be named as its class."""
    from hack_target.jack import class_name

    return class_name(name)


def halt_stem(_name: str = "") -> str:
    """Names the ROM that scripts load. It has only letters, as the Java emulator ends a name at `_` or a space."""
    return "vecfixhalt"
