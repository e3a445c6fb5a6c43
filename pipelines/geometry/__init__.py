"""Rays, shapes and the search for what a ray hits, in fixed point. The ray and path tracers share it."""
