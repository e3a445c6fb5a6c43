"""Runs a compiled ROM on the emulator, and holds its screens to the host's frames."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from hack_target.assembler import assemble
from hack_target.compiler import Compiled, explain_fault
from hack_target.emulator import Computer
from hack_target.errors import HackError
from pipelines.api.playing import Playable
from pipelines.api.rendering import render_program

_STRIDE = 1 << 28  # cycles between reports of progress


def _ignore(cycles: int) -> None:
    pass


def host_frames(playable: Playable, keys: Iterable[int]) -> Iterator[NDArray[np.bool_]]:
    """Yields the bits of frame 0, and then of a frame after each key. Raises `FixError`."""
    state = update.initial if (update := playable.update()) else None
    yield render_program(playable.program(0, state), playable.dither()).bits
    for frame, key in enumerate(keys):
        if state is not None and (update := playable.update(frame)):
            state = update(state, key)
        yield render_program(playable.program(frame + 1, state), playable.dither(frame + 1)).bits


def checked_cycles(
    compiled: Compiled,
    frames: Iterable[NDArray[np.bool_]],
    keys: Iterable[int] = (),
    report: Callable[[int], None] = _ignore,
) -> list[int]:
    """Returns each frame's cycles, the first with start-up. Raises `HackError` unless the ROM draws these bits.

    Each key is held as one frame gives way to the next. `report` is given the cycles of all the frames so far.
    """
    cycles: list[int] = []
    total = 0
    for bits, computer in zip(frames, finished_frames(compiled, keys, lambda own: report(total + own)), strict=False):
        if fault := explain_fault(computer.ram, compiled.text):
            raise HackError(f"the ROM stopped where the host does not, so nothing was written: {fault}")
        if len(wrong := np.argwhere(screen.unpack(computer.screen ^ screen.pack(bits)) == 0)):
            frame = "frame" if compiled.frame_end is None else f"frame {len(cycles)}"
            raise HackError(
                f"the ROM's screen is not the host's {frame}, so nothing was written: "
                f"pixels that differ: {len(wrong):,}, the first at ({wrong[0, 1]}, {wrong[0, 0]})"
            )
        cycles.append(computer.cycles)
        report(total := total + computer.cycles)
    return cycles


def finished_frames(
    compiled: Compiled, keys: Iterable[int], report: Callable[[int], None] = _ignore
) -> Iterator[Computer]:
    """Yields a computer that has just drawn each frame in turn, or met a fault.

    A breakpoint halts it at the frame's end. The next starts at address 0, with the two words that this displaced.
    """

    def finished(computer: Computer) -> Computer:
        while not computer.resume(_STRIDE):
            report(computer.cycles)
        return computer

    if (end := compiled.frame_end) is None:
        yield finished(Computer(compiled.rom))
        return
    rom = compiled.rom.copy()
    rom[end : end + 2] = assemble(f"@{end}\n0;JMP")
    yield (last := finished(Computer(rom)))
    rom = np.concatenate([compiled.rom[end : end + 2], assemble(f"@{end + 2}\n0;JMP"), rom[4:]])
    for key in keys:
        computer = Computer(rom)
        computer.ram[:] = last.ram
        computer.press(key)
        yield (last := finished(computer))
