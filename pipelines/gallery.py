"""A static page that shows everything in an output folder. It is made from the names of the files alone."""

import html
import os
import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from pipelines.export.formats import FORMATS
from pipelines.export.names import FRAME_NUMBER
from pipelines.folders import visible_files

NAME = "index.html"

_MOVIES = (".gif", ".apng", ".mp4")
_PICTURES = (".png", ".rgb.png", ".gray.png")
_DOUBLE_SUFFIXES = tuple(entry.suffix for entry in FORMATS.values() if entry.suffix.count(".") > 1)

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


@dataclass
class _Item:
    """The files that share a stem, and the frames in the folder of that name."""

    suffixes: set[str] = field(default_factory=set)
    frames: dict[str, list[int]] = field(default_factory=dict)  # their numbers, by suffix


def page(output_folder: Path, stems: Container[str] = ()) -> bytes:
    """The bytes of its `index.html`. `stems` are the inputs' own, such as `trip/2024`, which are not frames."""
    lines = []
    for folder, items in sorted(_survey(output_folder, stems).items(), key=lambda pair: pair[0].split("/")):
        if folder:
            lines.append(f"<h2>{_text(folder)}</h2>")
        lines += ["<section>", *(_figure(folder, stem, items[stem]) for stem in sorted(items)), "</section>"]
    return (_HEAD + "\n".join(lines or ["<p>Nothing here yet.</p>"]) + "\n</html>\n").encode()


def _survey(root: Path, stems: Container[str]) -> dict[str, dict[str, _Item]]:
    """Items by folder and stem. A folder is "" or ends in a slash."""
    items: dict[str, dict[str, _Item]] = defaultdict(lambda: defaultdict(_Item))
    for file in visible_files(root):
        *parts, name = file.parts[len(root.parts) :]
        folder, (stem, suffix) = "".join(f"{part}/" for part in parts), _split(name)
        if parts and suffix not in _MOVIES and re.fullmatch(FRAME_NUMBER, stem) and folder + stem not in stems:
            items[folder.removesuffix(f"{parts[-1]}/")][parts[-1]].frames.setdefault(suffix, []).append(int(stem))
        elif parts or name != NAME:
            items[folder][stem].suffixes.add(suffix)
    return items


def _split(name: str) -> tuple[str, str]:
    start = name.rfind(".")
    if name.endswith(_DOUBLE_SUFFIXES):
        start = name.rfind(".", 0, start)
    return (name[:start], name[start:]) if start > 0 else (name, "")


def _figure(folder: str, stem: str, item: _Item) -> str:
    def frame(number: int, suffix: str) -> str:
        return f"{folder}{stem}/{number:04}{suffix}"

    caption = f"<b>{_text(stem)}</b>"
    caption += "".join(_link(folder + stem + suffix, suffix[1:] or "file") for suffix in sorted(item.suffixes))
    for suffix, numbers in sorted(item.frames.items()):
        caption += f"<br>{len(numbers)} {_text(suffix[1:])} frame{'s' * (len(numbers) > 1)}:"
        ends = sorted({min(numbers), max(numbers)})
        caption += " –".join(_link(frame(number, suffix), f"{number:04}") for number in ends)
    views = [folder + stem + suffix for suffix in (*_MOVIES, *_PICTURES) if suffix in item.suffixes]
    views += [frame(min(item.frames[suffix]), suffix) for suffix in _PICTURES if suffix in item.frames]
    return f"<figure>{_view(views[0], stem) if views else ''}<figcaption>{caption}</figcaption></figure>"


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
