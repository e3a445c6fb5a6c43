"""Rays, shapes and ray intersection in fixed point, for the ray and path tracers. The terms are pbrt's."""
