"""`vecfix sprites`: models, scenes and folders to a game's sprite sheets."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from pipelines.batch.jobs import Job
from pipelines.cli import options
from pipelines.cli.batches import batch_options, run, settings_from
from pipelines.cli.messages import Heartbeat, show_line
from pipelines.export.formats import ATLAS, SPRITE_SHEET
from pipelines.limits import MAX_DIRECTIONS, MAX_FPS, MIN_FPS
from pipelines.sprites.views import ELEVATIONS, Views

_UNUSED_KEYS = {
    "camera": "--view and --scale place the camera",
    "size": "a cell's size follows from --scale",
    "caption": "sprites have no captions",
    "fog": "sprites have no fog",
}


def _parse_view(_context: click.Context, _option: click.Parameter, text: str) -> str | float:
    try:
        if (name := text.strip().lower()) in ELEVATIONS:
            return name
        if 0 <= (degrees := float(text)) <= 90:
            return degrees
    except ValueError:
        pass
    raise click.BadParameter(f"{text!r} is not {', '.join(ELEVATIONS)}, or degrees above the horizon, from 0 to 90.")


def _parse_clips(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, (name.strip() for text in lists for name in text.split(","))))


def _parse_atlas(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    if name is None:
        return None
    stem = name.removesuffix(".png").removesuffix(".json").removesuffix(".sprites")
    if not stem.strip(".") or Path(stem).name != stem:
        raise click.BadParameter(f"{name!r} is not a file's name; -o chooses the folder.")
    return stem


def _reported(jobs: list[Job]) -> Iterator[Path]:
    """Yields the paths, and now and then tells how far the measuring has come."""
    heartbeat = Heartbeat()
    for number, job in enumerate(jobs):
        heartbeat.say(f"{job.path}: measuring, {number}/{len(jobs)} inputs")
        yield job.path


@click.command()
@options.scene_paths
@click.option(
    "--scale",
    metavar="N",
    type=click.FloatRange(0, math.inf, min_open=True, max_open=True),
    callback=options.refuse_nan,
    help="Pixels for each unit of the file.  [default: the largest model fills 64 pixels]",
)
@click.option(
    "--view",
    metavar="NAME",
    default="iso",
    show_default=True,
    callback=_parse_view,
    help="iso (2:1 tiles), side, top, or degrees above the horizon.",
)
@click.option(
    "--directions", metavar="N", type=click.IntRange(1, MAX_DIRECTIONS), default=1, help="Turns about the origin."
)
@click.option(
    "--clips",
    metavar="NAME,...",
    multiple=True,
    callback=_parse_clips,
    help="The clips to play. * stands for any text.",
)
@click.option(
    "--fps",
    metavar="N",
    type=click.FloatRange(MIN_FPS, MAX_FPS),
    callback=options.refuse_nan,
    help="Frames for each second of a clip.  [default: a scene's own, or 25]",
)
@click.option("--shadow", is_flag=True, help="Draw the shadow on the ground.")
@click.option("--join/--no-join", default=None, help="Take what fills a square for a tile.  [default: if it is flat]")
@click.option("--atlas", metavar="NAME", callback=_parse_atlas, help="Trim and pack all the models in one picture.")
@batch_options("size", "frames", "transparent", "rotate", "at", "clock", formats="Write these too: sheet, h, bin, ...")
@options.set_option
@options.root_option
@options.look_option
@options.outline_option
def sprites(
    paths: list[Path], overrides: dict[str, Any], scale: float | None, atlas: str | None, as_json: bool, **given: Any
) -> None:
    """Render models, scenes and folders of them as sprite sheets, with JSON in Aseprite's form.

    All share one scale, light and tone, and nothing is cut. What is up to date is skipped.
    """
    from pipelines.batch.scenes import scene_jobs
    from pipelines.batch.sprites import sprite_jobs
    from pipelines.scene.values.keys import parse_key_path
    from pipelines.sprites.kit import Kit

    settings, palette_file = settings_from(given)
    if atlas and (settings.formats or settings.columns):
        raise click.UsageError("--format and --columns are for each model's own sheet, not for an --atlas.")
    for key in overrides:
        if cause := _UNUSED_KEYS.get(str(parse_key_path(key)[0])):
            raise click.UsageError(f"--set {key} would change nothing: {cause}.")
    settings = replace(settings, formats=[*(ATLAS if atlas else SPRITE_SHEET), *settings.formats])
    views = Views(*(given.pop(name) for name in ("view", "directions", "clips", "shadow", "join")))
    given["outline.enabled"] = given.pop("outline")
    overrides = options.with_choices(overrides, **given)

    def as_sprites(scenes: list[Job]) -> list[Job]:
        kit = Kit(_reported(scenes), overrides, views, scale)
        if kit.tile:
            show_line(f"Tiles are {kit.tile} pixels wide, at {kit.scale:.6g} pixels a unit")
        return sprite_jobs(scenes, kit, settings, atlas)

    run(paths, partial(scene_jobs, overrides=overrides), settings, as_json, palette_file, as_sprites)
