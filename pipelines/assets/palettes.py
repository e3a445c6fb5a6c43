"""Palette files: GIMP's .gpl, JASC's .pal, Lospec's .hex, Paint.NET's .txt, and pictures."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipelines.colour.palettes import MAX_COLOURS, PRESETS, Colour, Palette, as_palette, is_colour_list, parse_colour
from pipelines.errors import PipelineError
from pipelines.files.reading import read_limited

_TEXT_SUFFIXES = ".gpl", ".hex", ".pal", ".txt"
_MAX_BYTES = 1 << 20
_MAX_PIXELS = 1 << 22
_LEVELS = re.compile(r"(\d{1,3})\s+(\d{1,3})\s+(\d{1,3})(?:\s+(.*))?", re.ASCII)
_GIMP_FIELD = re.compile(r"#|(name|columns|channels)\s*:", re.IGNORECASE)

_Lines = list[tuple[int, str]]  # numbered from 1


def load_palette(given: str | os.PathLike[str] | Sequence[Any], folder: Path = Path()) -> Palette:
    """Reads a preset's name, a list of colours, or a file's path relative to `folder`. Raises `ValueError`."""
    if not isinstance(given, str | os.PathLike | list | tuple):
        raise ValueError(f"should be a preset's name, a list of colours or a file's name, not {given!r:.40}")
    path = palette_file(given, folder)
    if path is None:
        return as_palette(given)  # type: ignore[arg-type]
    if os.path.isdir(path):  # noqa: PTH112
        raise ValueError(f"{path}: is a folder; name a palette file")
    if not os.path.isfile(path):  # noqa: PTH113 (Path's own tests raise for a name that is too long)
        raise ValueError(f"{str(given)!r:.80} is not one of {', '.join(PRESETS)}, a list of colours, or a file")
    try:
        return as_palette(list(_from_text(path) if path.suffix.lower() in _TEXT_SUFFIXES else _from_picture(path)))
    except PipelineError as error:
        raise ValueError(str(error)) from error
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', error)}") from error


def palette_file(given: object, folder: Path = Path()) -> Path | None:
    """Returns the file that `load_palette` would read, or None if it would read none."""
    if isinstance(given, os.PathLike):
        return folder / given
    if not isinstance(given, str) or given.strip().lower() in PRESETS:
        return None
    return None if is_colour_list(given) and "." not in given else folder / given


def _from_text(path: Path) -> Iterator[Colour]:
    content = read_limited(path, _MAX_BYTES, f"larger than the {_MAX_BYTES >> 20} MiB limit for a palette file")
    if b"\0" in content:
        raise ValueError("not UTF-8 text; save it as a GIMP .gpl, a JASC .pal or a .hex list")
    numbered = enumerate(content.decode("utf-8-sig", "replace").splitlines(), 1)  # only names can be other than ASCII
    lines = [(number, line.strip()) for number, line in numbered if line.strip()]
    title, has_alpha = lines[0][1].lower() if lines else "", False
    if title == "gimp palette":
        has_alpha = any(re.fullmatch(r"channels\s*:\s*rgba", line.lower()) for _, line in lines)
        lines = [(number, line) for number, line in lines[1:] if not _GIMP_FIELD.match(line)]
    elif title == "jasc-pal":
        has_alpha, lines = True, _jasc_entries(lines)
    for number, line in lines:
        try:
            yield from _levels(line, has_alpha) if title in ("gimp palette", "jasc-pal") else _hex_colours(line)
        except ValueError as error:
            raise PipelineError(f"{path}:{number}: {error}") from error


def _jasc_entries(lines: _Lines) -> _Lines:
    """Returns the lines of colours, which follow the title, the version and their count."""
    count, entries = lines[2][1] if len(lines) > 2 else "", lines[3:]
    if count != str(len(entries)):
        raise ValueError(f"its third line should be the number of colours, which is {len(entries)}, not {count!r:.20}")
    return entries


def _levels(line: str, has_alpha: bool) -> Iterator[Colour]:
    match = _LEVELS.fullmatch(line)
    if not match or max(map(int, match.groups()[:3])) > 255:
        raise ValueError(f"{line!r:.40} is not red, green and blue from 0 to 255")
    if not (has_alpha and (match[4] or "").split()[:1] == ["0"]):
        yield int(match[1]), int(match[2]), int(match[3])


def _hex_colours(line: str) -> Iterator[Colour]:
    for word in line.partition(";")[0].replace(",", " ").split():
        alpha, colour = (word[:2], word[2:]) if re.fullmatch("[0-9a-fA-F]{8}", word) else ("ff", word)
        if alpha != "00":
            yield parse_colour(colour)


def _from_picture(path: Path) -> Iterator[Colour]:
    """Yields a picture's distinct colours in reading order, leaving out clear pixels."""
    import numpy as np

    from pipelines.assets.pictures.reader import PictureReader
    from pipelines.assets.pictures.reading import first_frame
    from pipelines.colour.srgb import to_rgb

    reader = PictureReader(path, _MAX_PIXELS, f"a palette's picture has at most {_MAX_PIXELS:,} pixels")
    light, alpha = first_frame(reader, path)
    pixels = to_rgb(light).reshape(-1, 3) if alpha is None else to_rgb(light)[alpha > 0]
    _, firsts = np.unique(pixels @ np.array([1 << 16, 1 << 8, 1]), return_index=True)
    if len(firsts) > MAX_COLOURS:
        raise ValueError(f"a palette has at most {MAX_COLOURS} colours, not {len(firsts):,}")
    return map(tuple, pixels[np.sort(firsts)].tolist())
