"""One frame of a scene or a shader, for callers in Python."""
