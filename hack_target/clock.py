"""How fast a Hack computer runs. This module imports nothing, so that `--help` can quote it."""

DEFAULT_CLOCK = 14_000_000  # Instructions a second: about what the official web emulator runs at full speed.
