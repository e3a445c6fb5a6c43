"""The largest inputs accepted. Anything beyond them is refused before memory is set aside for it."""

MAX_SIDE = 16_384  # pixels
