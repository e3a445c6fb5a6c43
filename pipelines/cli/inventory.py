"""What `vecfix check` says of a model file."""

import json
from collections.abc import Iterator, Sequence

from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.posing import Figure

_LABEL, _WIDTH = 13, 100  # columns


def inventory(model: Model) -> Iterator[str]:
    """Yields lines that describe a model. Names are quoted as `hide` and `animation` take them."""
    low, high = Figure.of(model).box
    yield from _row("size", [" x ".join(f"{side:.6g}" for side in high - low)])
    yield from _row("triangles", [f"{model.triangles:,}"])
    yield from _row("nodes", list(map(_quoted, model.node_names)))
    yield from _row("materials", list(map(_quoted, model.material_names)))
    for label, fixtures in ("cameras", model.cameras), ("lights", model.lights):
        if fixtures:
            yield from _row(label, [_quoted(each.name) if each.name else "unnamed" for each in fixtures])
    if not model.clips:
        yield from _row("clips", [])
    for number, clip in enumerate(model.clips):
        name = f" or {_quoted(clip.name)}" if clip.name else ""
        length = f"cannot be played: {clip.fault}" if clip.fault else f"{clip.seconds:.3g} s"
        yield from _row("" if number else "clips", [f"{number}{name}", length])


def _row(label: str, items: Sequence[str]) -> Iterator[str]:
    """Yields a label and its items, in lines that break between items and never inside a name."""
    line = f"  {label}".ljust(_LABEL) + (items[0] if items else "none")
    for item in items[1:]:
        if len(line) + len(item) + 3 > _WIDTH:
            yield f"{line},"
            line = " " * _LABEL + item
        else:
            line += f", {item}"
    yield line


def _quoted(name: str) -> str:
    """Quotes a name as a TOML string."""
    return json.dumps(name, ensure_ascii=False)
