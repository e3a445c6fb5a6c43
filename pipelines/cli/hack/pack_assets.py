"""Reads a folder of pictures, fonts and tile maps as the classes of a Jack game's pack."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hack_target.errors import HackError
from hack_target.jack import class_name, pack
from hack_target.machine import LARGEST_CONSTANT
from pipelines.assets.fonts.built_in import built_in_font
from pipelines.assets.fonts.font import Font
from pipelines.assets.fonts.reading import FontFile
from pipelines.assets.pictures.kinds import is_readable, why_passed_over
from pipelines.batch.jobs import Settings
from pipelines.batch.pictures import Conversion, PictureSource
from pipelines.errors import PipelineError
from pipelines.files.reading import read_limited, visible_files
from pipelines.limits import MAX_SCENE_BYTES

_FONTS, _MAP = (".bdf", ".ttf", ".otf", ".ttc"), ".csv"
_SHEET = re.compile(r"(.*)-table-([1-9][0-9]{0,4})-([1-9][0-9]{0,4})", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?)[-_ .(]*([0-9]+)\)?")


@dataclass(frozen=True)
class PackReader:
    dither: str | None
    font_size: int | None  # in pixels to the em, for outline fonts
    warn: Callable[[Path, str], None]

    def read(self, folder: Path) -> dict[Path, pack.PackClass]:
        """Returns each class, by its first file. With no font there, the folder itself stands for the built-in one."""
        classes, names = {}, {name.lower(): "the pack's shared code" for name in pack.SHARED}
        for stem, files in self._assets(folder):
            name, first = class_name(stem), files[0]
            if (other := names.setdefault(name.lower(), str(first))) != str(first):
                raise PipelineError(f"{first} and {other} would both be the class {name}; rename the file")
            try:
                classes[first] = self._class(name, files)
            except HackError as error:
                raise PipelineError(f"{first}: {error}") from error
        if not classes:
            raise PipelineError(f"{folder}: no pictures, fonts or tile maps in this folder")
        if "font" not in names and not any(file.suffix.lower() in _FONTS for file in classes):
            classes[folder] = _font_class("Font", built_in_font())
        return classes

    def _assets(self, folder: Path) -> Iterator[tuple[str, list[Path]]]:
        """Yields each class's stem and files. Pictures whose names differ only in a last number are its frames."""
        try:
            files = sorted(visible_files(folder, strict=True))
        except OSError as error:
            raise PipelineError(f"{error.filename}: {error.strerror}") from error
        series = defaultdict[tuple[Path, str], list[tuple[int, Path]]](list)
        for file in files:
            if file.suffix.lower() in (*_FONTS, _MAP):
                yield file.stem, [file]
            elif not is_readable(file):
                if reason := why_passed_over(file):
                    self.warn(file, f"passed over: {reason}")
            elif sheet := _SHEET.fullmatch(file.stem):
                yield sheet[1], [file]
            elif numbered := _NUMBERED.fullmatch(file.stem):
                series[file.parent, class_name(numbered[1] or file.absolute().parent.name)].append(
                    (int(numbered[2]), file)
                )
            else:
                yield file.stem, [file]
        for (_, stem), frames in series.items():
            by_number: dict[int, Path] = {}
            for number, file in sorted(frames):
                if by_number.setdefault(number, file) != file:
                    raise PipelineError(f"{by_number[number]} and {file} have the same number; rename one")
            yield stem if len(frames) > 1 else frames[0][1].stem, [*by_number.values()]

    def _class(self, name: str, files: list[Path]) -> pack.PackClass:
        first = files[0]
        if first.suffix.lower() == _MAP:
            return pack.map_class(name, _read_map(first))
        if first.suffix.lower() in _FONTS:
            file, size = FontFile(first), None if first.suffix.lower() == ".bdf" else self.font_size
            return _font_class(name, file.font((each for each in pack.CHARACTERS if file.has(each, size)), size))
        return self._frames_class(name, files)

    def _frames_class(self, name: str, files: list[Path]) -> pack.PackClass:
        sheet = _SHEET.fullmatch(files[0].stem)
        conversion = Conversion(dither=self.dither, transparent=True, cell=sheet and (int(sheet[2]), int(sheet[3])))
        black: list[np.ndarray] = []
        opaque, size = [], None
        for path in files:
            source = PictureSource(path, conversion, Settings())
            for warning in source.warnings:
                self.warn(path, warning)
            if source.size != (size := size or source.size):
                raise PipelineError(
                    "{}: is {}x{}, but the frames before it are {}x{}".format(path, *source.size, *size)
                )
            pack.sprite_heap(*size, len(black) + source.frames)  # It refuses before they are decoded.
            for number in range(source.frames):
                frame = replace(source.picture(number, ()), dither=source.dither(number))
                black.append(~frame.bits)
                opaque.append(frame.mask)
        return pack.frames_class(name, np.array(black), np.array(opaque), None if files[1:] else source.durations)


def _font_class(name: str, font: Font) -> pack.PackClass:
    """Sets each glyph in a cell that would hold any of them. A character that the font lacks takes no room."""
    glyphs = {at: font.glyphs[each] for at, each in enumerate(pack.CHARACTERS) if each in font.glyphs}
    inked = {at: glyph for at, glyph in glyphs.items() if at and glyph.bitmap.any()}
    if not inked:
        raise HackError("has no glyph of an ASCII character")
    lead, rise = max(0, *(-each.left for each in inked.values())), max(0, *(-each.top for each in inked.values()))
    advances = [max(0, glyphs[at].advance) if at in glyphs else 0 for at in range(len(pack.CHARACTERS))]
    width = lead + max(*advances, *(glyph.left + glyph.bitmap.shape[1] for glyph in inked.values()))
    height = rise + max(font.line_height - font.spacing[1], *(each.top + len(each.bitmap) for each in inked.values()))
    pack.sprite_heap(width, height, len(advances))
    cells = np.zeros((len(advances), height, width), bool)
    for at, (bitmap, left, top, _) in inked.items():
        cells[at, rise + top :, lead + left :][: len(bitmap), : bitmap.shape[1]] = bitmap
    return pack.font_class(name, cells, advances, lead)


def _read_map(path: Path) -> np.ndarray:
    """Reads rows of frame numbers, as Tiled and spreadsheets export them. An empty cell, like -1, has no tile."""
    text = read_limited(path, MAX_SCENE_BYTES, "is too large for a tile map").decode("utf-8-sig", "replace")
    rows: list[list[int]] = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.strip():
            continue
        cells = [cell.strip().strip('"') or "-1" for cell in re.split("[,;]", line)]
        for place, cell in enumerate(cells, start=1):
            if not re.fullmatch("-1|[0-9]{1,5}", cell) or int(cell) > LARGEST_CONSTANT:
                raise PipelineError(f"{path}:{number}: cell {place} is {cell[:20]!r}, not a frame's number or -1")
        if rows and len(cells) != len(rows[0]):
            raise PipelineError(f"{path}:{number}: has {len(cells)} cells, but the first row has {len(rows[0])}")
        rows.append([*map(int, cells)])
    if not rows:
        raise PipelineError(f"{path}: holds no tiles")
    return np.array(rows)
