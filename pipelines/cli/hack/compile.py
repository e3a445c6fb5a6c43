"""`vecfix hack compile`: a scene or a shader as a ROM that computes its own picture."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hack_target.clock import DEFAULT_CLOCK
from hack_target.errors import HackError
from pipelines.cli.hack.options import destination, overwrite_option
from pipelines.cli.messages import Heartbeat, show_warning
from pipelines.cli.options import (
    ANY_PATH,
    FILE_PATH,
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

    Frames = Iterator[NDArray[np.bool_]]  # the host's, each rendered when it is asked for

_TRIAL_KEYS = "none", "up", "up", "left", "left", "right", "down", "space"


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
            program, frames = _playing(source, held, overrides) if play else _still(source, frame, overrides)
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
        click.echo(f"  {_outcome(cycles, play)}", err=True)


def _still(source: Path, frame: int, overrides: dict[str, Any]) -> "tuple[ScreenProgram, Frames]":
    from pipelines.api.inputs import open_frame
    from pipelines.api.rendering import render_program
    from pipelines.hack_rom import screen_program

    program, dither = open_frame(source, frame, overrides)
    frames = (render_program(program, dither).bits for _ in range(1))
    return screen_program(program, dither, click.format_filename(source.name)), frames


def _playing(source: Path, keys: Sequence[int], overrides: dict[str, Any]) -> "tuple[ScreenProgram, Frames]":
    from pipelines.api.inputs import is_shader
    from pipelines.api.playing import Playable
    from pipelines.hack_rom import playing_program
    from pipelines.hack_rom.checking import host_frames
    from pipelines.scene import load_scene
    from pipelines.shaders import load_shader

    playable = Playable((load_shader if is_shader(source) else load_scene)(source, overrides))
    program = playing_program(playable, click.format_filename(source.name))
    if not program.blocks:
        show_warning(source, "error diffusion takes the Hack computer many seconds a frame; try --dither bayer")
    return program, host_frames(playable, keys)


def _outcome(cycles: list[int], play: bool) -> str:
    clock = f"at the web IDE's {DEFAULT_CLOCK:,} a second"
    if not play:
        return f"The screen matches the host's frame after {cycles[0]:,} cycles: {_duration(cycles[0])} {clock}"
    slowest = max(cycles[1:] or cycles)
    speed = f"Each takes up to {slowest:,} cycles: {_duration(slowest)} {clock}"
    return f"{len(cycles):,} screens match the host's frames. {speed}"


def _memory_usage(compiled: "Compiled") -> str:
    from hack_target.compiler.memory import ROOM
    from hack_target.machine import ROM_WORDS

    sizes = compiled.sizes
    return (
        f"  ROM: {compiled.rom.size:,} of {ROM_WORDS:,} instructions "
        f"(program {sizes.code:,}, arithmetic routines {sizes.routines:,}, tables {sizes.tables:,})\n"
        f"  RAM: {sizes.ram:,} of the {ROOM:,} words that the arithmetic routines leave free"
    )


def _duration(cycles: int) -> str:
    seconds = cycles / DEFAULT_CLOCK
    if seconds < 120:
        return f"{seconds:.1f} seconds"
    return f"{seconds / 60:.1f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
