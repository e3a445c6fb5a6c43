"""`vecfix hack compile`: a scene or a shader as a ROM that computes its own picture."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hack_target.clock import DEFAULT_CLOCK
from hack_target.errors import HackError
from pipelines.cli.hack.options import destination, overwrite_option
from pipelines.cli.messages import Heartbeat, show_line, show_warning
from pipelines.cli.options import (
    ANY_PATH,
    FILE_PATH,
    clock_option,
    dither_option,
    frame_option,
    root_option,
    scene_or_shader,
    set_option,
    size_option,
    with_choices,
)
from pipelines.errors import PipelineError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from hack_target.compiler import Compiled, ScreenProgram
    from pipelines.api.playing import Playable

    Frames = Iterator[NDArray[np.bool_]]  # the host's, each rendered when it is asked for

_TRIAL_KEYS = "none", "up", "up", "left", "left", "right", "down", "space"
_MOST_SQUARES = 128 * 64  # So many take the Hack computer about a quarter of a second.


@click.command("compile")
@scene_or_shader
@click.option("-o", "--output", metavar="FILE", type=ANY_PATH, required=True, help="Where to write: .hack or .asm.")
@size_option
@set_option
@root_option
@frame_option
@dither_option
@click.option("--check", is_flag=True, help="Run the ROM, and write it only if its screen is the host's frame.")
@click.option("--play", is_flag=True, help="Draw frame after frame for ever, reading the keyboard.")
@clock_option("With --play, hold the frames to their fps at this many instructions a second.", default=None)
@click.option("--keys", metavar="FILE", type=FILE_PATH, help="A recording of keys for --play --check to follow.")
@overwrite_option
def compile_(
    source: Path,
    output: Path,
    size: tuple[int, int] | None,
    overrides: dict[str, Any],
    root: Path | None,
    frame: int,
    dither: str | None,
    check: bool,
    play: bool,
    clock: int | None,
    keys: Path | None,
    overwrite: bool,
) -> None:
    """Compile a scene or a shader into a ROM that renders it.

    The ROM holds no picture: it computes, dithers and draws each pixel on the Hack computer, and then halts. With
    --play it goes on from frame to frame, and the arrow keys walk a raycast scene.
    """
    if output.suffix.lower() not in (".hack", ".asm"):
        raise click.BadParameter(f"{output} should end in .hack or .asm.", param_hint="--output")
    if play and frame:
        raise click.UsageError("--play starts at frame 0, and cannot take --frame.")
    if clock and not play:
        raise click.UsageError("--clock needs --play.")
    if keys and not (play and check):
        raise click.UsageError("--keys needs --play and --check.")

    from hack_target.assembler import to_hack_text
    from hack_target.compiler import compile_screen
    from pipelines.batch.scenes import finding_assets
    from pipelines.hack_rom.checking import checked_cycles
    from pipelines.image.looks import PHOTO
    from pipelines.scene.staging.model_scene import is_model
    from pipelines.state import Recording, key_code
    from vecfix import FixError

    name, is_listing, heartbeat = click.format_filename(source), output.suffix.lower() == ".asm", Heartbeat()
    overrides = with_choices(overrides, size=size, dither=dither, root=root)
    if is_model(source):
        overrides.setdefault("look", PHOTO)
    held = Recording.read(keys).keys if keys else [*map(key_code, _TRIAL_KEYS)] * play
    try:
        with finding_assets(source, overrides) as assets:
            program, frames = _playing(source, held, overrides, clock) if play else _still(source, frame, overrides)
        file = destination(output, source, overwrite, [*assets, keys] if keys else assets)
        compiled = compile_screen(program)
        if check:
            cycles = checked_cycles(
                compiled, frames, held, lambda done: heartbeat.say(f"{name}: checking, {done:,} cycles so far")
            )
        else:
            try:
                next(frames)
            except FixError as fault:
                show_warning(source, f"the ROM will stop at a fault, as the host does: {fault}")
        file.write((compiled.text if is_listing else to_hack_text(compiled.rom)).encode())
    except (HackError, FixError) as error:
        raise PipelineError(f"{name}: {error}") from error
    click.echo(f"{name} -> {click.format_filename(output)}\n{_memory_usage(compiled)}", err=True)
    if check:
        click.echo(f"  {_outcome(cycles, program, clock)}", err=True)


def _still(source: Path, frame: int, overrides: dict[str, Any]) -> "tuple[ScreenProgram, Frames]":
    from pipelines.api.inputs import open_frame
    from pipelines.api.rendering import render_program
    from pipelines.hack_rom import screen_program

    program, dither = open_frame(source, frame, overrides)
    frames = (render_program(program, dither).bits for _ in range(1))
    return screen_program(program, dither, click.format_filename(source.name)), frames


def _playing(
    source: Path, keys: Sequence[int], overrides: dict[str, Any], clock: int | None
) -> "tuple[ScreenProgram, Frames]":
    from pipelines.api.inputs import is_shader
    from pipelines.api.playing import Playable
    from pipelines.hack_rom import playing_program
    from pipelines.hack_rom.checking import host_frames
    from pipelines.scene import load_scene
    from pipelines.shaders import load_shader

    load = load_shader if is_shader(source) else load_scene
    playable = Playable(load(source, overrides))
    if chosen := _quick_settings(playable):
        playable = Playable(load(source, overrides | chosen))
        names = " or ".join(name.replace("_", " ") for name in chosen)
        options = " ".join(f"--set {name}={value}" for name, value in chosen.items())
        show_line(f"{source}: names no {names}, so for speed it plays with {options}")
    program = playing_program(playable, click.format_filename(source.name), clock or 0)
    if not program.blocks:
        show_warning(source, "error diffusion takes the Hack computer many seconds a frame; try --dither bayer")
    return program, host_frames(playable, keys)


def _quick_settings(playable: "Playable") -> dict[str, Any]:
    """Returns a dither and a pixel size that are quick enough to play, for a file that leaves them open."""
    from pipelines.shaders import Shader

    if isinstance(source := playable.source, Shader):
        dither, has_pixel_size = source.settings.dither, "pixel_size" in source.named
    elif playable.has_state:
        dither, has_pixel_size = source.dither, "pixel_size" in source.model_fields_set
    else:
        return {}
    chosen: dict[str, Any] = {} if dither else {"dither": "bayer"}
    pixels = source.size[0] * source.size[1]
    if pixels > _MOST_SQUARES and not has_pixel_size:
        chosen["pixel_size"] = 2 if pixels <= 4 * _MOST_SQUARES else 4
    return chosen


def _outcome(cycles: list[int], program: "ScreenProgram", clock: int | None) -> str:
    slowest = max(cycles[1:] or cycles)
    rate = f"at {clock:,}" if clock else f"at the web IDE's {DEFAULT_CLOCK:,}"
    time = f"{slowest:,} cycles: {_duration(slowest / (clock or DEFAULT_CLOCK))} {rate} a second"
    if not program.animation:
        return f"The screen matches the host's frame after {time}"
    least = f", and fps asks for {program.animation.period:,}" if clock else ""
    return f"{len(cycles):,} screens match the host's frames. Each takes up to {time}{least}"


def _memory_usage(compiled: "Compiled") -> str:
    from hack_target.compiler.memory import ROOM
    from hack_target.machine import ROM_WORDS

    sizes = compiled.sizes
    return (
        f"  ROM: {compiled.rom.size:,} of {ROM_WORDS:,} instructions "
        f"(program {sizes.code:,}, arithmetic routines {sizes.routines:,}, tables {sizes.tables:,})\n"
        f"  RAM: {sizes.ram:,} of the {ROOM:,} words that the arithmetic routines leave free"
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{1 + (seconds < 1)}f} seconds"
    return f"{seconds / 60:.1f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
