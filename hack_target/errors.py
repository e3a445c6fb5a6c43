"""What a user can get wrong, or be told, about the Hack computer."""


class HackError(Exception):
    """A problem whose message is ready to show to the user."""


class AssemblyError(HackError):
    """A line of an `.asm` or `.hack` file that cannot go into a ROM."""

    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(name, line, cause)
        self.name, self.line, self.cause = name, line, cause

    def __str__(self) -> str:
        return f"{self.name}:{self.line}: {self.cause}"


class AddressError(HackError):
    """A running program reached outside the RAM or the ROM."""
