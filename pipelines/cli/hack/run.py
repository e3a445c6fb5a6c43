"""`vecfix hack run`: a program on the emulator, with keys, RAM values and pictures of its screen."""

import json
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import click

from hack_target.errors import AddressError
from hack_target.keyboard import Typist
from pipelines.cli.hack.options import (
    cells_to_dump,
    cells_to_set,
    destination,
    key_changes,
    overwrite_option,
    parse_cycles,
)
from pipelines.cli.messages import BEAT_CYCLES, Heartbeat
from pipelines.cli.options import ANY_PATH, FILE_PATH
from pipelines.errors import PipelineError

if TYPE_CHECKING:
    from hack_target.emulator import Computer
    from pipelines.cli.hack.recording import ScreenRecording


@click.command()
@click.argument("source", metavar="ROM", type=FILE_PATH)
@click.option("--max-cycles", metavar="N", callback=parse_cycles, help="Stop after N instructions. [default: 1e10]")
@click.option("--set", "settings", metavar="CELL=VALUE", multiple=True, help="Set RAM first, as in R0=6,R1=7.")
@click.option("--dump", "dumps", metavar="CELLS", multiple=True, help="Print RAM at the end, as in R2,sum,256-260.")
@click.option(
    "--key",
    "keys",
    metavar="KEY[@START[-END]]",
    multiple=True,
    help="Hold a key (A, space, left, 65) throughout, or from one cycle to another. May be repeated.",
)
@click.option("--type", "text", metavar="TEXT", help="Type keys as the program reads them, as in '42{enter}'.")
@click.option("--screen", metavar="FILE", type=ANY_PATH, help="Save the last screen, as .png or .screen.bin.")
@click.option("--gif", metavar="FILE", type=ANY_PATH, help="Record the screen, at 25 frames a second.")
@click.option(
    "--frame-cycles",
    metavar="N",
    callback=parse_cycles,
    help="Cycles to a frame of the GIF. [default: fit the run into 10 seconds]",
)
@click.option("--profile", is_flag=True, help="Print the cycles spent in each routine.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome to stdout as one line of JSON.")
@overwrite_option
def run(
    source: Path,
    max_cycles: int | None,
    settings: tuple[str, ...],
    dumps: tuple[str, ...],
    keys: tuple[str, ...],
    text: str | None,
    screen: Path | None,
    gif: Path | None,
    frame_cycles: int | None,
    profile: bool,
    as_json: bool,
    overwrite: bool,
) -> None:
    """Run a .hack or .asm program on the emulator.

    It runs until it halts or reaches the cycle limit. The limit is a failure only if you asked for
    none of --max-cycles, --screen and --gif.
    """
    _check_pictures(screen, gif, frame_cycles)
    changes = key_changes(keys, text)

    from hack_target.compiler import explain_fault
    from hack_target.emulator import DEFAULT_MAX_CYCLES, Computer
    from hack_target.profile import routines, table
    from hack_target.screen import to_bytes
    from pipelines.cli.hack.programs import ProgramFile
    from pipelines.cli.hack.recording import ScreenRecording, screenshot

    program = ProgramFile(source, default_suffix=".hack")
    assembly = program.text if program.is_assembly else None
    dumped = cells_to_dump(dumps, program.symbols)
    computer = Computer(program.rom, profile)
    for address, word in cells_to_set(settings, program.symbols).items():
        computer.ram[address] = word

    def print_state(halted: bool, error: str | None = None) -> None:
        """Prints the RAM cells and the profile, or the JSON. Values are signed, as in the official tools."""
        ram = dict(zip(dumped, computer.ram.view("int16")[dumped].tolist(), strict=True))
        if as_json:
            outcome = {"cycles": computer.cycles, "halted": halted, "waiting": computer.waiting}
            a, d = ((word ^ 0x8000) - 0x8000 for word in (computer.a, computer.d))
            costs = {"profile": [routine._asdict() for routine in routines(computer, assembly)]} if profile else {}
            click.echo(json.dumps(outcome | {"pc": computer.pc, "a": a, "d": d, "ram": ram, "error": error} | costs))
        else:
            click.echo("".join(f"RAM[{address}] = {value}\n" for address, value in ram.items()), nl=False)
            if profile:
                click.echo(table(routines(computer, assembly)))

    is_png = screen is not None and screen.suffix.lower() == ".png"
    still, movie = (destination(path, source, overwrite) if path else None for path in (screen, gif))
    try:
        with ExitStack() as files:
            recording = ScreenRecording(files.enter_context(TemporaryFile()), frame_cycles) if movie else None
            limit = max_cycles or DEFAULT_MAX_CYCLES
            halted = _emulate(computer, Typist(computer, changes), limit, recording, program.name)
            if halted and (explanation := explain_fault(computer.ram, assembly)):
                fault = f"{program.name}: after {computer.cycles:,} cycles, {explanation}"
                print_state(True, fault)
                raise PipelineError(fault)
            if still:
                still.write(screenshot(computer.screen) if is_png else to_bytes(computer.screen))
            if recording and movie:
                movie.write(recording.gif(computer.screen, hold=halted))
    except AddressError as error:
        fault = f"{program.location(computer.pc)}: {error}"
        print_state(False, fault)
        raise PipelineError(fault) from error

    print_state(halted)
    outcome = f"{program.name}: {_describe(computer, halted)}"
    if not (halted or max_cycles or screen or gif):
        raise PipelineError(outcome)
    click.echo(outcome, err=True)
    if screen:
        click.echo(f"Screen: {click.format_filename(screen)}", err=True)
    if gif and recording:
        click.echo(f"Recording: {click.format_filename(gif)} (cycles a frame: {recording.interval:,})", err=True)


def _check_pictures(screen: Path | None, gif: Path | None, frame_cycles: int | None) -> None:
    if screen and screen.suffix.lower() not in (".png", ".bin"):
        raise click.BadParameter(f"{screen} should end in .png or .screen.bin.", param_hint="--screen")
    if gif and gif.suffix.lower() != ".gif":
        raise click.BadParameter(f"{gif} should end in .gif.", param_hint="--gif")
    if frame_cycles and not gif:
        raise click.UsageError("--frame-cycles needs --gif.")


def _emulate(computer: "Computer", typist: Typist, limit: int, recording: "ScreenRecording | None", name: str) -> bool:
    """Runs for at most `limit` cycles, capturing frames and printing progress. Returns whether the program halted."""
    heartbeat = Heartbeat()
    while computer.cycles < limit:
        stop = min(limit, computer.cycles + BEAT_CYCLES)
        if recording:
            if computer.cycles == recording.next_cycle:
                recording.capture(computer.screen)
            stop = min(stop, recording.next_cycle)
        if typist.run_until(stop):
            return True
        heartbeat.say(f"{name}: {computer.cycles:,} of at most {limit:,} cycles (see --max-cycles)")
    return False


def _describe(computer: "Computer", halted: bool) -> str:
    if not halted:
        return f"not halted: stopped at the limit of {computer.cycles:,} cycles (see --max-cycles)"
    remark = ", waiting for the keyboard (see --key and --type)" if computer.waiting else ""
    return f"halted after {computer.cycles:,} cycle{'s' * (computer.cycles != 1)}{remark}"
