"""Options that commands share, and parsers for their values. A bad value is wrong usage, with exit status 2."""

import math
import os
import re
import sys
import tomllib
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from hack_target.clock import DEFAULT_CLOCK
from pipelines.colour.palettes import PRESETS
from pipelines.dither import NAMES as DITHERS
from pipelines.errors import PipelineError
from pipelines.export.formats import FORMATS, Format
from pipelines.image.looks import LOOKS
from pipelines.limits import MAX_GAMMA, MAX_SIDE, MIN_GAMMA


class _AnyPath(click.Path):
    """Refuses an empty argument, as from an unset shell variable, which would mean the whole working folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("the path is empty; write . for the working folder.", param, ctx)
        return super().convert(value, param, ctx)


class _FilePath(_AnyPath):
    """Refuses a folder, of which Windows would say only that permission is denied."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if os.path.isdir(value):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
            raise PipelineError(f"{value}: is a folder; name a file")
        return super().convert(value, param, ctx)


# click would call an unreadable path wrong usage, and stop the whole batch.
ANY_PATH = _AnyPath(readable=False, path_type=Path)
FILE_PATH = _FilePath(readable=False, path_type=Path)
_POINT = re.compile(r"\s*(\d{1,9})\s*,\s*(\d{1,9})\s*")


def parse_formats(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> list[Format]:
    names = [name.strip().lower() for text in lists for name in text.split(",")]
    return [FORMATS[click.Choice(FORMATS).convert(name, None, None)] for name in dict.fromkeys(names)]


def parse_size(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text.strip())
    if not match or not all(1 <= int(side) <= MAX_SIDE for side in match.groups()):
        raise click.BadParameter(f"{text!r} is not WIDTHxHEIGHT, such as 640x480, with sides from 1 to {MAX_SIDE}.")
    return int(match[1]), int(match[2])


def refuse_nan(_context: click.Context, _option: click.Parameter, number: float | None) -> float | None:
    if number is not None and math.isnan(number):
        raise click.BadParameter("nan is not a number.")
    return number


def parse_palette(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[Any, Path | None]:
    """Returns the palette as a scene would give it, and its file, which is relative to the working folder."""
    if text is None:
        return None, None
    from pipelines.assets.palettes import load_palette, palette_file

    try:
        palette = load_palette(text)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from error
    return [f"#{bytes(colour).hex()}" for colour in palette] or "full", palette_file(text)


def parse_look(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    """Returns a look's name, or the look in a user's file."""
    if text is None or text.lower() in LOOKS:
        return text and text.lower()
    if not text.lower().endswith(".py"):
        raise click.BadParameter(f"{text!r} is not one of {', '.join(LOOKS)}, or a .py file.")
    from pipelines.looks.loading import load_look

    with redirect_stdout(sys.stderr):  # stdout is for --json
        return load_look(text)


def parse_pixel(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := _POINT.fullmatch(text)):
        raise click.BadParameter(f"{text!r} is not X,Y, such as 120,45, counted from 0,0 at the top left.")
    return int(match[1]), int(match[2])


def parse_position(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, int]:
    from hack_target.screen import HEIGHT, WIDTH

    match = _POINT.fullmatch(text)
    if not match or int(match[1]) >= WIDTH or int(match[2]) >= HEIGHT:
        raise click.BadParameter(f"{text!r} is not X,Y on the Hack screen, from 0,0 to {WIDTH - 1},{HEIGHT - 1}.")
    return int(match[1]), int(match[2])


def parse_frames(_context: click.Context, _option: click.Parameter, text: str | None) -> list[range]:
    """Returns ascending ranges that neither touch nor overlap."""
    asked = []
    for part in [] if text is None else text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise click.BadParameter(f"{part!r} is not a frame or a rising range of frames, as in 3,10-19.")
        asked.append((int(match[1]), int(match[2] or match[1]) + 1))
    spans: list[range] = []
    for start, stop in sorted(asked):
        if spans and start <= spans[-1].stop:
            spans[-1] = range(spans[-1].start, max(stop, spans[-1].stop))
        else:
            spans.append(range(start, stop))
    return spans


def parse_scheduler(_context: click.Context, _option: click.Parameter, text: str) -> str:
    address = re.fullmatch(r"(?:tcp|tls)://(?:[\w.-]+|\[[\w:.%]+\]):([0-9]{1,5})", text)
    if text not in ("threads", "processes") and not (address and 0 < int(address[1]) < 1 << 16):
        raise click.BadParameter(f"{text!r} is not threads, processes, tcp://HOST:PORT or tls://HOST:PORT.")
    return text


def parse_engine(_context: click.Context, _option: click.Parameter, name: str) -> str:
    from vecfix import ENGINES

    return click.Choice(ENGINES, case_sensitive=False).convert(name, None, None)


def _parse_overrides(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    from pipelines.scene.values.keys import parse_key_path

    overrides: dict[str, Any] = {}
    for text in texts:
        key, _, value = map(str.strip, text.partition("="))
        if not value:
            raise click.BadParameter(f"{text!r} is not KEY=VALUE, such as camera.fov=40.")
        try:
            parse_key_path(key)
        except ValueError as error:
            raise click.BadParameter(f"{error}.") from error
        overrides.pop(key, None)  # they apply in order, so a repeated key moves to the end
        overrides[key] = _toml_or_string(value)
    return overrides


def _toml_or_string(text: str) -> Any:
    """Parses one TOML value. A shell strips quotes, so anything else is taken as a string."""
    try:
        [value] = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text
    return value


def with_choices(overrides: dict[str, Any], **choices: Any) -> dict[str, Any]:
    """Adds options such as `--size` to the overrides of `--set`. Where both are given, the option wins."""
    return overrides | {key: value for key, value in choices.items() if value is not None}


def clock_option(description: str, default: int | None = DEFAULT_CLOCK) -> Callable[[Any], Any]:
    rates = click.IntRange(1, 10**10)
    return click.option("--clock", metavar="HZ", type=rates, default=default, show_default=True, help=description)


def overrides_option(description: str) -> Callable[[Any], Any]:
    return click.option(
        "--set",
        "overrides",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_parse_overrides,
        help=f"{description}. May be repeated.",
    )


scene_paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=ANY_PATH)
scene_or_shader = click.argument("source", metavar="SCENE|MODEL|SHADER.py", type=FILE_PATH)
set_option = overrides_option("Replace a value in each scene, as in camera.fov=40 or object.0.radius=2")
root_option = click.option(
    "--root", metavar="DIR", type=ANY_PATH, help="A folder in which every model's buffers and textures may also lie."
)
size_option = click.option(
    "--size", metavar="WxH", callback=parse_size, help="Frame size, in place of the input's own."
)
keys_option = click.option(
    "--keys", metavar="FILE", type=FILE_PATH, help="Render a recording of keys, as `vecfix view --record` writes."
)
frame_option = click.option(
    "--frame", metavar="N", type=click.IntRange(min=0), default=0, help="Which frame, counting from 0."
)
dither_option = click.option(
    "--dither",
    metavar="NAME",
    type=click.Choice(DITHERS, case_sensitive=False),
    help=f"One of {', '.join(DITHERS)}, in place of the input's own.",
)
palette_option = click.option(
    "--palette",
    metavar="COLOURS",
    callback=parse_palette,
    help=f"One of {', '.join(PRESETS)}; colours, as in '#000000,#ff8000,#ffffff'; or a palette file.",
)
gamma_option = click.option(
    "--gamma",
    metavar="N",
    type=click.FloatRange(MIN_GAMMA, MAX_GAMMA),
    callback=refuse_nan,
    help="Above 1 lightens the middle tones before dithering. Black and white stay.",
)
transparent_option = click.option("--transparent/--no-transparent", default=None, help="Leave the background clear.")
look_option = click.option(
    "--look", metavar="NAME", callback=parse_look, help=f"One of {', '.join(LOOKS)}, or a .py file of your own."
)
outline_option = click.option(
    "--outline/--no-outline", default=None, help="Draw lines at silhouettes, creases and borders."
)
