"""Turning frames into files: the table of formats, their encoders, and atomic writes."""

from typing import TypeAlias

# A file's bytes, or its pieces in order where joining them would copy a whole frame.
Content: TypeAlias = bytes | tuple[bytes | memoryview, ...]
