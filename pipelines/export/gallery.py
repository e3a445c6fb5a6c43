"""A static page that shows everything in an output folder. Of the files, it reads only the JSON of sprites."""

import html
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pipelines.export import clip_players
from pipelines.export.formats import FORMATS, SPRITE_SHEET
from pipelines.export.names import split_frame_name
from pipelines.files.reading import visible_files
from pipelines.files.spelling import folded, is_one_file

NAME = "index.html"

_MOVIES = (".gif", ".apng", ".mp4")
_SHEET, _SHEET_JSON = (entry.suffix for entry in SPRITE_SHEET)
_PICTURES = (".png", ".rgb.png", ".gray.png", _SHEET)
_DOUBLE_SUFFIXES = tuple(entry.suffix for entry in (*FORMATS.values(), *SPRITE_SHEET) if entry.suffix.count(".") > 1)

# A large picture scrolls: shrinking a dithered one would fill it with moiré.
_HEAD = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="vecfix">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>vecfix gallery</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { margin: 24px; }
h1, h2, b { white-space: pre-wrap; overflow-wrap: anywhere; }
section { display: flex; flex-wrap: wrap; gap: 24px; align-items: start; }
figure { margin: 0; min-width: 200px; max-width: 100%; }
figure > div { width: fit-content; max-width: 100%; max-height: 90vh; overflow: auto; outline: 1px solid gray; }
img, video { display: block; image-rendering: pixelated; }
figcaption { width: 0; min-width: 100%; margin-top: 6px; }
figcaption a { margin-left: 6px; }
</style>
<h1>vecfix gallery</h1>
"""


class Provenance(NamedTuple):
    """Holds what the output folder's record says of a file."""

    stem: str  # of its input, which tells `trip/2024.png` from frame 2024 of `trip`
    input: int | None  # tells apart the inputs of one stem; None if the record does not say
    is_latest: bool  # made from the input as it was last rendered


@dataclass
class _Files:
    """Files that share a stem, and frames in the folder of that name."""

    suffixes: set[str] = field(default_factory=set)
    frames: dict[str, list[str]] = field(default_factory=dict)  # their padded numbers, in order, by suffix


@dataclass
class _Item:
    """An entry of the page: what one input has under one stem."""

    latest: _Files = field(default_factory=_Files)
    older: _Files = field(default_factory=_Files)  # linked, but never shown


class _File(NamedTuple):
    folder: str  # of its item; "" or ends in a slash
    stem: str
    suffix: str
    frame: str | None  # its number, as it is padded
    provenance: Provenance | None


def page(output_folder: Path, provenances: Mapping[str, Provenance] | None = None) -> bytes:
    """Returns the bytes of a folder's `index.html`. `provenances` go by the files' names in the folder."""
    lines = []
    files = list(_list_files(output_folder, provenances or {}))
    folders = _group(sorted(files, key=lambda file: (int(file.frame or 0), file.frame or "")))
    for folder, items in sorted(folders.items(), key=lambda pair: pair[0].split("/")):
        if folder:
            lines.append(f"<h2>{_text(folder)}</h2>")
        figures = (_figure(output_folder, folder, key[0], items[key]) for key in sorted(items))
        lines += ["<section>", *figures, "</section>"]
    head = _HEAD + clip_players.STYLE * any(file.suffix == _SHEET_JSON for file in files)
    return (head + "\n".join(lines or ["<p>Nothing here yet.</p>"]) + "\n</html>\n").encode()


def _list_files(root: Path, provenances: Mapping[str, Provenance]) -> Iterator[_File]:
    spellings = {folded(name): name for name in provenances}
    for file in visible_files(root):
        *parts, name = file.parts[len(root.parts) :]
        folder, (stem, suffix) = "".join(f"{part}/" for part in parts), _split(name)
        provenance = provenances.get(folder + name)
        if not provenance and (other := spellings.get(folded(folder + name))) and is_one_file(file, root / other):
            provenance = provenances[other]
        is_own_stem = provenance and folded(provenance.stem) == folded(folder + stem)
        is_numbered = (numbered := split_frame_name(name)) and numbered[1] == suffix
        if parts and suffix not in _MOVIES and is_numbered and not is_own_stem:
            yield _File(folder.removesuffix(f"{parts[-1]}/"), parts[-1], suffix, stem, provenance)
        elif parts or name != NAME:
            yield _File(folder, stem, suffix, None, provenance)


def _group(files: list[_File]) -> dict[str, dict[tuple[str, int], _Item]]:
    """Groups by folder, then by stem and input. A file of no known input joins the stem's first, as an older one."""
    first: dict[tuple[str, str], int] = {}
    for folder, stem, _, _, provenance in files:
        if provenance and provenance.input:
            first[folder, stem] = min(provenance.input, first.get((folder, stem), provenance.input))
    items: dict[str, dict[tuple[str, int], _Item]] = defaultdict(lambda: defaultdict(_Item))
    for folder, stem, suffix, frame, provenance in files:
        owner = (provenance and provenance.input) or first.get((folder, stem), 0)
        item = items[folder][stem, owner]
        group = item.latest if not owner or (provenance and provenance.is_latest) else item.older
        if frame is None:
            group.suffixes.add(suffix)
        else:
            group.frames.setdefault(suffix, []).append(frame)
    return items


def _split(name: str) -> tuple[str, str]:
    start = name.rfind(".")
    if name.endswith(_DOUBLE_SUFFIXES):
        start = name.rfind(".", 0, start)
    return (name[:start], name[start:]) if start > 0 else (name, "")


def _figure(root: Path, folder: str, stem: str, item: _Item) -> str:
    path, latest = folder + stem, item.latest
    caption = f"<b>{_text(stem)}</b>{_links(path, latest)}"
    if older := _links(path, item.older):
        caption += f"<br><small>Not from the latest render:{older}</small>"
    views = [path + suffix for suffix in (*_MOVIES, *_PICTURES) if suffix in latest.suffixes]
    views += [f"{path}/{latest.frames[suffix][0]}{suffix}" for suffix in _PICTURES if suffix in latest.frames]
    view = _view(views[0], stem) if views else ""
    if {_SHEET, _SHEET_JSON} <= latest.suffixes:
        view = clip_players.players(root / (path + _SHEET_JSON), _url(path + _SHEET)) or view
    return f"<figure>{view}<figcaption>{caption}</figcaption></figure>"


def _links(path: str, files: _Files) -> str:
    links = "".join(_link(path + suffix, suffix[1:] or "file") for suffix in sorted(files.suffixes))
    for suffix, numbers in sorted(files.frames.items()):
        links += f"<br>{len(numbers)} {_text(suffix[1:])} frame{'s' * (len(numbers) > 1)}:"
        ends = dict.fromkeys([numbers[0], numbers[-1]])
        links += " –".join(_link(f"{path}/{number}{suffix}", number) for number in ends)
    return links


def _view(path: str, stem: str) -> str:
    if path.endswith(".mp4"):
        return f'<div><video src="{_url(path)}" preload="metadata" controls loop muted></video></div>'
    return f'<div><a href="{_url(path)}"><img src="{_url(path)}" alt="{_text(stem)}" loading="lazy"></a></div>'


def _link(path: str, label: str) -> str:
    return f' <a href="{_url(path)}">{_text(label)}</a>'


def _url(path: str) -> str:
    return quote(os.fsencode(path))


def _text(name: str) -> str:
    return html.escape(os.fsencode(name).decode(errors="replace"))
