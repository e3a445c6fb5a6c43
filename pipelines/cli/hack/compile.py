"""`vecfix hack compile`: a scene or a shader as a ROM that computes its own picture."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hack_target.clock import DEFAULT_CLOCK
from hack_target.errors import HackError
from pipelines.cli.hack.outputs import has_valid_checksum, is_machine_code, overwrite_option, replacing, with_checksum
from pipelines.cli.messages import BEAT_CYCLES, Heartbeat, show_warning
from pipelines.cli.options import (
    ANY_PATH,
    dither_option,
    frame_option,
    scene_or_shader,
    set_option,
    size_option,
    with_choices,
)
from pipelines.errors import PipelineError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from hack_target.compiler import Compiled
    from pipelines.dither import Dither
    from pipelines.runtime.program import Program


@click.command("compile")
@scene_or_shader
@click.option("-o", "--output", metavar="FILE", type=ANY_PATH, required=True, help="Where to write: .hack or .asm.")
@size_option
@set_option
@frame_option
@dither_option
@click.option("--check", is_flag=True, help="Run the ROM, and write it only if its screen is the host's frame.")
@overwrite_option
def compile_(
    source: Path,
    output: Path,
    size: tuple[int, int] | None,
    overrides: dict[str, Any],
    frame: int,
    dither: str | None,
    check: bool,
    overwrite: bool,
) -> None:
    """Compile a scene or a shader into a ROM that renders it.

    The ROM holds no picture: it computes, dithers and draws each pixel on the Hack computer, and then halts.
    """
    if output.suffix.lower() not in (".hack", ".asm"):
        raise click.BadParameter(f"{output} should end in .hack or .asm.", param_hint="--output")

    from hack_target.assembler import to_hack_text
    from hack_target.compiler import compile_screen
    from pipelines.api.inputs import open_frame
    from pipelines.hack_rom import screen_program
    from vecfix import FixError

    name, is_listing = click.format_filename(source), output.suffix.lower() == ".asm"
    destination = replacing(output, source, has_valid_checksum if is_listing else is_machine_code, overwrite)
    try:
        program, chosen = open_frame(source, frame, with_choices(overrides, size=size, dither=dither))
        compiled = compile_screen(screen_program(program, chosen, click.format_filename(source.name)))
        with destination as file:
            try:
                bits = _host_bits(program, chosen)
            except FixError as fault:
                if check:
                    raise
                show_warning(source, f"the ROM will stop at a fault, as the host does: {fault}")
            cycles = _checked_cycles(compiled, bits, name) if check else None
            file.write(with_checksum(compiled.text.encode()) if is_listing else to_hack_text(compiled.rom).encode())
    except (HackError, FixError) as error:
        raise PipelineError(f"{name}: {error}") from error
    click.echo(f"{name} -> {click.format_filename(output)}\n{_memory_usage(compiled)}", err=True)
    if cycles:
        duration = f"{_duration(cycles / DEFAULT_CLOCK)} at the web IDE's {DEFAULT_CLOCK:,} a second"
        click.echo(f"  The screen matches the host's frame after {cycles:,} cycles: {duration}", err=True)


def _host_bits(program: "Program", dither: "Dither") -> "NDArray[np.bool_]":
    from pipelines.api.rendering import render_program

    return render_program(program, dither).bits


def _checked_cycles(compiled: "Compiled", bits: "NDArray[np.bool_]", name: str) -> int:
    """Run the ROM until it halts, and return the cycle count. Raises `HackError` unless it drew these bits."""
    import numpy as np

    from hack_target import screen
    from hack_target.compiler import explain_fault
    from hack_target.emulator import Computer

    computer, heartbeat = Computer(compiled.rom), Heartbeat()
    while not computer.resume(BEAT_CYCLES):
        heartbeat.say(f"{name}: checking, {computer.cycles:,} cycles so far")
    if fault := explain_fault(computer.ram, compiled.text):
        raise HackError(f"the ROM stopped where the host does not, so nothing was written: {fault}")
    wrong = np.argwhere(screen.unpack(computer.screen ^ screen.pack(bits)) == 0)
    if len(wrong):
        raise HackError(
            "the ROM's screen is not the host's frame, so nothing was written: "
            f"pixels that differ: {len(wrong):,}, the first at ({wrong[0, 1]}, {wrong[0, 0]})"
        )
    return computer.cycles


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
        return f"{seconds:.1f} seconds"
    return f"{seconds / 60:.1f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
