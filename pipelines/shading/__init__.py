"""Light, materials and lamps: what the ray and path tracers share once a ray has hit."""
