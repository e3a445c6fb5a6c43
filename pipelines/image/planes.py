"""A frame can have these planes beside its light. The manual gives their units, under "Planes" in scenes.md."""

PLANES = "alpha", "depth", "normal", "object"
SURFACE_PLANES = "albedo", "material"  # only of the renderers that have materials
