"""Materials, textures and lights: what the ray and path tracers share once a ray has hit. The terms are pbrt's."""
