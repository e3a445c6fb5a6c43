"""Says how fast a Hack computer runs. This module imports nothing, so that `--help` can quote it."""

DEFAULT_CLOCK = 4_000_000  # Instructions a second: about what the official web IDE runs at full speed.
