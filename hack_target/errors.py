"""Defines the errors that `hack_target` raises."""


class HackError(Exception):
    """The message of this error is ready to show to the user."""


class AssemblyError(HackError):
    """An `.asm` or `.hack` file has a bad line. `later` holds the (line, cause) of each further one."""

    def __init__(self, name: str, line: int, cause: str, *later: tuple[int, str]) -> None:
        super().__init__(name, line, cause, *later)
        self.name, self.line, self.cause, self.later = name, line, cause, later

    def __str__(self) -> str:
        return "\n".join(f"{self.name}:{line}: {cause}" for line, cause in [(self.line, self.cause), *self.later])


class AddressError(HackError):
    """A running program reached outside the RAM or the ROM."""
