"""Plays a sprite sheet's clips on the gallery's page. That takes only CSS, since a local page may fetch no JSON."""

import html
import json
from collections import defaultdict
from pathlib import Path
from typing import Any
from zlib import crc32

STYLE = """\
<style>
figure:has(.clip) { flex: auto; max-width: max-content; }
.clip { display: inline-block; margin: 0 12px 6px 0; vertical-align: top; }
.clip small { display: block; }
.clip span { display: inline-block; vertical-align: top; background: #9ab; content-visibility: auto; }
.clip i { display: block; position: relative; image-rendering: pixelated; animation: step-end infinite; }
</style>
"""


def players(description: Path, url: str) -> str | None:
    """Returns a row of directions for each clip, or None if the JSON is not as vecfix wrote it."""
    try:
        sheet = json.loads(description.read_bytes())
        clips, rules = defaultdict[str, list[str]](list), []
        for number, tag in enumerate(sheet["meta"]["frameTags"]):
            frames, name = sheet["frames"][tag["from"] : tag["to"] + 1], f"s{crc32(url.encode()):x}-{number}"
            steps = "".join(f"{100 * at / len(frames):.5g}%{{{_showing(each)}}}" for at, each in enumerate(frames))
            rules.append(f"@keyframes {name}{{{steps}}}")
            length = sum(each["duration"] for each in frames)
            style = f"background-image:url({url});animation-name:{name};animation-duration:{length:d}ms"
            size = "width:{w:d}px;height:{h:d}px".format_map(frames[0]["sourceSize"])
            clips[tag["name"].rpartition("_")[0]].append(f'<span style="{size}"><i style="{style}"></i></span>')
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    rows = (f'<p class="clip">{"".join(row)}<small>{html.escape(name)}</small></p>' for name, row in clips.items())
    return f"<style>{''.join(rules)}</style>{''.join(rows)}".encode(errors="replace").decode()


def _showing(frame: dict[str, Any]) -> str:
    place = "left:{x:d}px;top:{y:d}px;".format_map(frame["spriteSourceSize"])
    return place + "width:{w:d}px;height:{h:d}px;background-position:-{x:d}px -{y:d}px".format_map(frame["frame"])
