"""A profile as plain data, which `--json` prints, and as text that leads with what costs most."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from pipelines.profiling.work import LEVELS, Tally, Work, place
from vecfix.errors import Line

Key = TypeVar("Key")
Kind = TypeVar("Kind", bound=Tally)
Data = dict[str, Any]

_COSTLY = "trigonometry", "root", "division"
_STAGES = {
    "load": "load",
    "trace": "trace to graph",
    "load_and_trace": "load and trace to graph",
    "compile": "compile or cache load",
    "pixels": "pixels",
    "dither": "dither",
    "verify": "pack and verify",
    "encode": "encode",
}
_TOP, _BAR, _CODE = 10, 20, 70


def summarise(work: Work) -> Data:
    """Returns the profile as plain data, with the costliest first in each list."""

    def figures(tally: Tally) -> Data:
        counts = {level: tally.counts[level] for level in LEVELS.values()}
        return {"counts": counts, "live": tally.lanes.share, "cost": tally.cost / max(1, work.total.cost)}

    def where(line: Line) -> Data:
        return {"line": place(line), "text": line.text}

    y, x = map(int, np.unravel_index(work.heat.argmax(), work.heat.shape))
    return {
        "counts": figures(work.total)["counts"],
        "live": work.total.lanes.share,
        "lanes": work.block_lanes,
        "absent_per_pixel": [kind for kind in _COSTLY if kind not in work.costly],
        "cheapest_pixel": {"operations": int(work.heat.min())},
        "costliest_pixel": {"pixel": [x, y], "operations": int(work.heat[y, x])},
        "operations": [{"name": name, **figures(tally)} for name, tally in _by_cost(work.operations)],
        "functions": [{"name": name, **figures(tally)} for name, tally in _by_cost(work.functions)],
        "lines": [where(line) | figures(tally) for line, tally in _by_cost(work.lines)],
        "controls": [
            {"kind": kind, **where(line), "passes": control.passes, **figures(control)}
            for (kind, line), control in _by_cost(work.controls)
        ],
    }


def _by_cost(tallies: Mapping[Key, Kind]) -> list[tuple[Key, Kind]]:
    return sorted(tallies.items(), key=lambda item: -item[1].cost)


def report_text(profile: Data) -> Iterator[str]:
    width, height = profile["size"]
    pixels = width * height
    yield f"{profile['source']}, frame {profile['frame']}, {width}x{height}, {profile['engine']} engine"
    yield from _headlines(profile, pixels)
    yield from _table("Time", ["ms", "", "stage"], _time_rows(profile["seconds"]), text_columns=2)

    lines = [line for line in profile["lines"] if line["counts"]["pixel"]]
    rows = [[*_per_pixel(line, pixels), line["line"], _code(line)] for line in lines]
    yield from _table("Costliest lines", ["cost", "ops/pixel", "live", "line", ""], rows, 2, _TOP)

    controls = sorted(profile["controls"], key=lambda control: control["cost"] * (control["live"] - 1))
    rows = [
        [*_per_pixel(each, pixels), f"{each['passes'] / pixels:,.2f}", each["kind"], each["line"], _code(each)]
        for each in controls
    ]
    heads = ["cost", "ops/pixel", "live", "passes/pixel", "kind", "line", ""]
    yield from _table("Loops and branches, by the cost of their idle lanes", heads, rows, 3, _TOP // 2)

    levels = [f"per-{level}" for level in LEVELS.values()]
    for title, key, most in ("Operations in the frame", "operations", None), ("By function called", "functions", _TOP):
        rows = [[*_counts(each), f"{each['counts']['pixel'] / pixels:,.1f}", each["name"]] for each in profile[key]]
        yield from _table(title, [*levels, "ops/pixel", ""], rows, 1, most)

    repeats = {"frame": pixels, "row": width, "column": height}  # how many pixels share one run
    saved = [(sum(line["counts"][level] * n for level, n in repeats.items()), line) for line in profile["lines"]]
    saved.sort(key=lambda pair: -pair[0])
    rows = [[*_counts(line)[:3], line["line"], _code(line)] for saving, line in saved if saving]
    yield from _table("Hoisted out of the pixels", [*levels[:3], "line", ""], rows, 2, _TOP)
    if profile["heat_map"]:
        most = profile["costliest_pixel"]["operations"]
        yield f"\nHeat map: {profile['heat_map']} (black is no operations, and pale yellow {most:,})"


def _headlines(profile: Data, pixels: int) -> Iterator[str]:
    seconds, worst = profile["seconds"], profile["costliest_pixel"]
    recurring = {stage: seconds[stage] for stage in ("pixels", "dither", "verify", "encode") if stage in seconds}
    slowest, whole = max(recurring, key=recurring.__getitem__), sum(recurring.values())
    share = recurring[slowest] / whole
    yield f"  A frame takes {whole * 1000:,.1f} ms once compiled; {share:.0%} is {_STAGES[slowest]}."
    for line in profile["lines"][:1]:
        yield f"  About {line['cost']:.0%} of the arithmetic is at {line['line']}  {_code(line)}"
    yield (
        f"  {profile['counts']['pixel'] / pixels:,.1f} operations a pixel, from "
        f"{profile['cheapest_pixel']['operations']:,} to {worst['operations']:,} at --pixel "
        f"{worst['pixel'][0]},{worst['pixel'][1]}."
    )
    yield f"  {profile['live']:.0%} of lanes are live, in blocks of {profile['lanes']}."
    if absent := profile["absent_per_pixel"]:
        yield f"  There is no {' or '.join(filter(None, [', '.join(absent[:-1]), absent[-1]]))} per pixel."


def _time_rows(seconds: Mapping[str, float]) -> list[list[str]]:
    longest = max(seconds.values())
    return [
        [f"{spent * 1000:,.1f}", "#" * round(_BAR * spent / longest), _STAGES[stage]]
        for stage, spent in seconds.items()
    ]


def _per_pixel(entry: Data, pixels: int) -> list[str]:
    return [f"{entry['cost']:.1%}", f"{entry['counts']['pixel'] / pixels:,.1f}", f"{entry['live']:.0%}"]


def _counts(entry: Data) -> list[str]:
    return [f"{count:,}" if count else "-" for count in entry["counts"].values()]


def _code(entry: Data) -> str:
    return entry["text"] if len(entry["text"]) <= _CODE else entry["text"][: _CODE - 3] + "..."


def _table(
    title: str, heads: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int, most: int | None = None
) -> Iterator[str]:
    """Yields the lines of a table, whose figures come first and align right."""
    if not rows:
        return
    shown = [heads, *rows[:most]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    aligns = ">" * (len(heads) - text_columns) + "<" * text_columns
    yield f"\n{title}" + f" ({most} of {len(rows)})" * (len(shown) <= len(rows))
    for row in shown:
        yield "".join(f"  {cell:{align}{size}}" for cell, align, size in zip(row, aligns, widths, strict=True)).rstrip()
