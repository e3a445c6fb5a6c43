"""The planes that a frame can have beside its light. The manual gives their units, under "Planes" in scenes.md."""

PLANES = "alpha", "depth", "normal", "object"
