"""Encoders for the Hack computer. None returns until the verifier ROM has passed its screen on the emulator."""

from hack_target import screen
from hack_target.assembler import to_hack_text
from hack_target.verifier import verifier_rom, verify
from pipelines.errors import PipelineError
from pipelines.frame import Frame


def screen_bin(frame: Frame) -> bytes:
    encoded = screen.to_bytes(screen.pack(frame.bits))
    verdict = verify(screen.from_bytes(encoded), frame.bits)
    if not verdict.passed:
        raise PipelineError(f"the packed Hack screen failed verification at row {verdict.first_bad_row}")
    return encoded


def verifier_hack(frame: Frame) -> bytes:
    screen_bin(frame)  # a ROM that fails its own picture must not get out
    return to_hack_text(verifier_rom(frame.bits)).encode("ascii")
